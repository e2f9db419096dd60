"""The operations on the past: the log of events, the graph at any point, differences, and undo.

Start at `event_log.py`.
"""
