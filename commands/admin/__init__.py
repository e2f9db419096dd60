"""The operations that look after the store as a whole: indexes, checks, health and imports.

Start at `health.py`.
"""
