"""This package holds the operations behind the tools of other memory servers.

They keep names and types as they are given. The profiles in `mcp_server/profiles/` call them. Start
at `entities/writes.py`.
"""
