"""This package imports one dataset of memoose, which is one SQLite file. Start at `reader.py`.

Its tables are the truth. Its audit trail cannot be replayed, and holds what was forgotten.
"""
