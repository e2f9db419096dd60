"""This package shows notes and their links as mnestic-mcp sees them: as memories.

Start at `writes.py`.
"""
