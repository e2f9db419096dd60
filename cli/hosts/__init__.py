"""This package installs Mnemolog into coding agents, which it calls hosts.

Start at `catalog.py`, the list of hosts. `layouts.py` says which files each one needs, and
`installer.py` writes them.
"""
