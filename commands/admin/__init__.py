"""These operations look after the store as a whole: its datasets, indexes and health.

Start at `health.py`.
"""
