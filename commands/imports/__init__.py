"""This package imports other products' stores, and facts in CSV.

Start at `plan.py`, the contract of a reader. `detect.py` picks the reader for a file.
"""
