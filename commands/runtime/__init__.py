"""What every operation runs on: its declaration, its arguments, and the datasets that it uses.

Start at `operation.py`, then read `call.py`, which holds the path of a read and of a write.
"""
