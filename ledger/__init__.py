"""The only truth: an append-only, hash-chained log of events in LMDB."""
