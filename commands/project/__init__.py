"""The project on disk: which dataset is its own, which folders are its clones, and its files.

Start at `identity.py`. `evidence.py` checks a memory's pointers against the files.
"""
