"""This package searches other machines through the user's own ssh, and stores none of their text.

Start at `protocol.py`; `client.py` asks, and `server.py` answers.
"""
