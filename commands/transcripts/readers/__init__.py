"""This package has a reader for each agent's logs. No reader ever writes to an agent's files.

Start at `protocol.py`, then read `pi.py`, the shortest reader. `catalog.py` lists them.
"""
