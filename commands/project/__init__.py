"""This package knows the project on disk: its dataset, its clones and its files.

Start at `identity.py`. `evidence.py` checks a memory's pointers against the files.
"""
