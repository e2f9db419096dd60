"""Datasets that several machines write: the replica, the outbox, and their operations."""
