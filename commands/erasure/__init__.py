"""The `erase` operation destroys a text in every file of the store.

Start at `erase.py`, then read `purge.py`.
"""
