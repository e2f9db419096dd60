"""The agents' past conversations, which are read from their logs, archived and searched.

Start at `sync.py` for the way in, and at `search.py` for the way out.
"""
