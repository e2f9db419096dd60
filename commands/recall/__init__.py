"""The `recall` operation: it reads a query, ranks each kind of memory, and renders the rows.

Start at `recall.py`, then read `ranking.py`.
"""
