"""`scarc proxy`: a gate between any MCP client and any MCP server."""
