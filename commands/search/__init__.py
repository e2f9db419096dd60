"""The one hybrid search, by words and by meaning, on which every ranking is built.

Start at `hybrid_search.py`.
"""
