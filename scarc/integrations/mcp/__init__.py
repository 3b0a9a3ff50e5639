"""Gates MCP tools: inside a server written in Python, or in front of any server as a proxy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scarc.integrations.mcp.server import protect

__all__ = ["protect"]


def __getattr__(name: str) -> object:
    """Only `protect` needs the SDK, which takes a second to load. The proxy does without."""
    if name != "protect":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from scarc.integrations.mcp.server import protect

    return protect
