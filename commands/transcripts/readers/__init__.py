"""This package has a reader for each agent's logs. No reader ever writes to an agent's files.

Start at `protocol.py`, then read `qwen.py` for a log that grows by lines, and `zed.py` for one that
is rewritten whole. `places.py` says where the logs lie, and `catalog.py` leads to each reader.
"""
