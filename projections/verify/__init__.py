"""This package compares the live projections with a replay, and never catches up or mends one.

Start at `replay.py`. Each other module compares one kind of projection.
"""
