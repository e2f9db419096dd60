"""This package holds `recall`, which reads a query, ranks each kind of memory and renders rows.

Start at `recall.py`, then read `ranking.py`.
"""
