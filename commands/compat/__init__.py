"""The operations behind other memory servers' tools, which keep names and types as they are given.

The profiles in `mcp_server/profiles/` call these. Start at `entities/writes.py`.
"""
