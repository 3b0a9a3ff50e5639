"""The definitions of a server's tools, kept for as long as the server allows."""

import math
import time
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from scarc.integrations.mcp.protocol import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    Params,
    RpcError,
    envelope,
    is_modern,
    members,
)
from scarc.rules.values import Json

# Sends `tools/list` with these params, and gives its result or raises RpcError.
ListTools: TypeAlias = Callable[[dict[str, Json]], Awaitable[Params]]

_MAX_PAGES = 1_000
_MAX_TTL_MS = 24 * 3_600_000
# The handshake protocols have no `ttlMs`, and their notice of a change may never arrive.
_HANDSHAKE_TTL_MS = 60_000
_UNKNOWN: tuple[Params, float] = ({}, -math.inf)


class Catalogue:
    """A server's tools, from the lists that pass by. A client need not ask, so this can too."""

    def __init__(self) -> None:
        self._tools: dict[str, tuple[Params, float]] = {}  # each with the time that it goes stale
        self._changes = 0

    def learner(self, request: Params) -> Callable[[Params], None]:
        """Takes the answer to a `tools/list` sent now. A change meanwhile makes it stale."""
        changes = self._changes

        def learn(page: Params) -> None:
            ttl = page.get("ttlMs")
            if not isinstance(ttl, int | float):
                ttl = 0 if is_modern(request) else _HANDSHAKE_TTL_MS
            stale_at = time.monotonic() + max(0, min(ttl, _MAX_TTL_MS)) / 1000
            if changes != self._changes:
                stale_at = -math.inf
            self._tools.update({name: (tool, stale_at) for name, tool in _named(page).items()})

        return learn

    def expire(self) -> None:
        self._tools = {name: (tool, -math.inf) for name, (tool, _) in self._tools.items()}
        self._changes += 1

    def known(self, name: str) -> Params:
        """The last definition seen, however old."""
        return self._tools.get(name, _UNKNOWN)[0]

    async def tool_for(self, call: Params, list_tools: ListTools, grace: float = 0) -> Params:
        """Empty for a tool that is not listed. Raises RpcError where the list cannot be had.

        A definition that went stale less than `grace` seconds ago will do.
        """
        tool, stale_at = self._tools.get(name := call["name"], _UNKNOWN)
        if time.monotonic() < stale_at + grace:
            return tool
        request: dict[str, Json] = {"_meta": kept} if (kept := envelope(call)) else {}
        cursors: list[Json] = []
        while len(cursors) < _MAX_PAGES:
            learn = self.learner(request)
            try:
                page = await list_tools(request)
            except RpcError as error:
                # An empty cursor is a cursor, but some servers mean the end by it.
                past_the_end = error.code == INVALID_PARAMS and request.get("cursor") == ""
                if past_the_end or error.code == METHOD_NOT_FOUND:
                    return {}
                raise
            learn(page)
            tool, cursor = _named(page).get(name, {}), page.get("nextCursor")
            if tool or cursor is None or (cursor == "" and "" in cursors):
                return tool
            cursors.append(cursor)
            request = request | {"cursor": cursor}
        raise RpcError(INTERNAL_ERROR, f"The tool list is past the limit of {_MAX_PAGES} pages.")


def _named(page: Params) -> dict[str, Params]:
    listed = page.get("tools")
    tools = map(members, listed if isinstance(listed, list) else [])
    return {tool["name"]: tool for tool in tools if isinstance(tool.get("name"), str)}
