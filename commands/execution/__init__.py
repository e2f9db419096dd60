"""The list of all operations, and the one function through which every surface runs them.

Start at `execute.py`.
"""
