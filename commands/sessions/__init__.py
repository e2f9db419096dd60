"""Sessions with their turns and standing context, the lessons drawn from them, and procedures.

Start at `turns.py`.
"""
