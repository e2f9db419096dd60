"""This package turns text into vectors, with a model on this machine or an endpoint.

Start at `embedder.py`; `models.py` loads one by its name, and `local.py` runs one here.
"""
