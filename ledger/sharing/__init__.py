"""A NATS JetStream stream keeps the order of a ledger that several machines write.

Start at `messages.py`.
"""
