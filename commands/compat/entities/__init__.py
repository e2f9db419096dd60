"""This package shows the graph as the reference memory server and Memento see it.

Start at `writes.py`.
"""
