"""Projections keep what the ledger means ready to read. Each can be deleted and replayed.

Start at `runner.py` for the protocol, and at `registry.py` for the list.
"""
