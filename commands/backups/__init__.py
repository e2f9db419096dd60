"""This package exports a dataset, and restores an export.

Start at `export.py`.
"""
