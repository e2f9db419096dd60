"""Notes and the links between them, as mnestic-mcp sees them.

Start at `writes.py`.
"""
