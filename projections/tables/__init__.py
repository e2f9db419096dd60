"""The graph and the sessions keep their rows in tables that never overwrite.

Start at `table.py`.
"""
