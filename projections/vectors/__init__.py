"""This package searches by meaning. Start at `index.py`.

It loads numpy and hnswlib, so other packages import it only when they need it.
"""
