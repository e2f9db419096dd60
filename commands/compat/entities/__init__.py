"""The graph as the reference memory server and Memento see it.

Start at `writes.py`.
"""
