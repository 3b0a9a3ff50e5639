"""Gates MCP tools: inside a server written in Python, or in front of any server as a proxy."""

from scarc.integrations.mcp.server import protect

__all__ = ["protect"]
