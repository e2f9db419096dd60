"""This package searches by words, with BM25 in Tantivy over tokens that we make ourselves.

Start at `projector.py`, which writes the index, and `search.py`, which reads it.
"""
