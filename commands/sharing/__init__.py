"""Datasets that several machines write through a NATS stream, online or offline.

Start at `sync.py`, then read `replica.py` and `outbox.py`.
"""
