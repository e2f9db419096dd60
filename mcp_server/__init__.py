"""This package serves the operations as MCP tools. No other imports the MCP SDK.

Start at `server.py`, then read `tools.py`.
"""
