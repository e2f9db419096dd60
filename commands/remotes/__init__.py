"""Searches other machines through the user's own ssh. What they hold stays with them.

Start at `protocol.py`; `client.py` asks, and `server.py` answers.
"""
