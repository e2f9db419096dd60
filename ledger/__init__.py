"""The ledger is the only truth: an append-only, hash-chained log of events in LMDB.

Start at `events.py`, then read `record.py` and `log.py`.
"""
