"""The graph holds entities, facts and notes.

Start at `projector.py`, which writes the rows, and `reads.py`, which makes sense of them.
"""
