"""The operations as MCP tools. Only this package imports the MCP SDK."""
