"""This package publishes memories as files in the repository, and reads a checkout's files back.

Start at `memory_file.py` for the format, `follow.py` for reading and `publish.py` for writing.
`status.py` says whether a memory is private, published or pending.
"""
