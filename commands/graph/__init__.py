"""The operations that write entities, facts and notes, and the rows in which results show them.

Start at `remember.py`. `assertions.py` decides whether a statement is new or adds to a known one.
"""
