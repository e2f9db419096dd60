"""This package is the `mnemolog` command, with its hooks, installer and dashboard.

Start at `entry.py`, which leads to `main.py` and to the verbs in `verbs/`.
"""
