"""A dataset's vocabulary: its entity types, and which relations are functional.

Start at `types.py`.
"""
