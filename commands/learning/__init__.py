"""This package makes what a repository has written down searchable: documents and commits.

Git keeps those, so nothing here is an event. Start at `learn.py`. `index.py` keeps a disposable
index level with the checkout, and `search.py` answers from it.
"""
