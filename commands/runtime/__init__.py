"""The runtime declares an operation, checks its arguments, and opens the datasets that it uses.

Start at `operation.py`, then read `call.py`, which holds the path of a read and of a write.
"""
