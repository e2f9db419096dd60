"""This package reads the agents' past conversations from their logs, archives and searches them.

Start at `sync.py` for the way in, and at `search.py` for the way out.
"""
