"""This package reads facts from a CSV or TSV file, one to a row.

Start at `facts.py`.
"""
