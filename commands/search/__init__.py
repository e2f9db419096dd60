"""This package holds the one hybrid search, by words and by meaning, that every ranking uses.

Start at `hybrid_search.py`. Every weight of every ranking is in `weights.py`.
"""
