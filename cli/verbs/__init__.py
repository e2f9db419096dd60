"""This package holds the verbs, one module for each topic.

A verb turns its arguments into an operation, and the function below it turns the result into
text. `catalog.py` lists the verbs, and `corrections.py` is the shortest example.
"""
