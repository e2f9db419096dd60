"""Other memory servers' tools, on our ledger. Each module named as a profile has a `PROFILE`."""
