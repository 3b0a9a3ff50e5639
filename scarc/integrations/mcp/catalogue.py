"""The input schemas of a server's tools."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, METHOD_NOT_FOUND

from scarc.rules.values import Json

Params: TypeAlias = Mapping[str, Json]
# Sends `tools/list` with these params, and gives its result or raises MCPError.
ListTools: TypeAlias = Callable[[dict[str, Json]], Awaitable[Params]]

_MAX_PAGES = 1_000
_ENVELOPE = "io.modelcontextprotocol/"


class Catalogue:
    """Filled from the lists that pass by. A client need not ask for one, so this can ask too."""

    def __init__(self) -> None:
        self._schemas: dict[str, Json] = {}

    def learn(self, page: Params) -> None:
        tools = page.get("tools")
        for tool in tools if isinstance(tools, list) else []:
            if isinstance(tool, dict) and isinstance(tool.get("name"), str):
                self._schemas[tool["name"]] = tool.get("inputSchema")

    def forget(self) -> None:
        self._schemas.clear()

    def known(self, name: str) -> Json:
        return self._schemas.get(name)

    async def schema_for(self, call: Params, list_tools: ListTools) -> Json:
        """None for a tool that is not listed. Raises MCPError where the list cannot be had."""
        name = call["name"]
        if name in self._schemas:
            return self._schemas[name]
        request: dict[str, Json] = {"_meta": kept} if (kept := envelope(call)) else {}
        for _ in range(_MAX_PAGES):
            try:
                page = await list_tools(request)
            except MCPError as error:
                if error.code == METHOD_NOT_FOUND:
                    return None
                raise
            self.learn(page)
            if name in self._schemas or not page.get("nextCursor"):
                return self.known(name)
            request = request | {"cursor": page["nextCursor"]}
        raise MCPError(INTERNAL_ERROR, f"The tool list is past the limit of {_MAX_PAGES} pages.")


def envelope(params: Params | None) -> dict[str, Json]:
    """Since protocol 2026-07-28, each request says for itself who sends it."""
    meta = (params or {}).get("_meta")
    entries = meta.items() if isinstance(meta, Mapping) else ()
    return {key: value for key, value in entries if key.startswith(_ENVELOPE)}
