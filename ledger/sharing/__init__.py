"""A ledger whose order is kept by a NATS JetStream stream, for several machines to write."""
