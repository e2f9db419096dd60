"""This package offers other memory servers' tools on our ledger.

Start at `peer_tools.py`. Each module that is named for a profile declares its `PROFILE`.
"""
