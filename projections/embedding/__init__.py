"""This package turns text into vectors, with a local ONNX model or an endpoint.

Start at `embedder.py`; `models.py` loads one by its name.
"""
