"""What `differential.py` sends to each peer, and the differences that are meant."""
