"""Tables that never overwrite, in which the graph and the sessions keep their rows.

Start at `table.py`.
"""
