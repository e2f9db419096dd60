"""This package edits a host's JSON and TOML files so that a removal undoes an addition exactly.

Start at `document.py`.
"""
