"""The parts of MCP that a gate has to know."""

from collections.abc import Mapping
from typing import TypeAlias

from scarc.rules.values import Json

Params: TypeAlias = Mapping[str, Json]

CONNECTION_CLOSED = -32000
REQUEST_TIMEOUT = -32001
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

SESSION_HEADER = "mcp-session-id"
VERSION_HEADER = "mcp-protocol-version"

_ENVELOPE = "io.modelcontextprotocol/"
VERSION_KEY = _ENVELOPE + "protocolVersion"
CLIENT_KEY = _ENVELOPE + "clientInfo"
CAPABILITIES_KEY = _ENVELOPE + "clientCapabilities"


class RpcError(Exception):
    """The `error` of a JSON-RPC reply."""

    def __init__(self, code: int, message: str, data: Json = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data


def members(value: Json) -> Params:
    """An object as it is, and anything else as an empty one: a peer may send any type."""
    return value if isinstance(value, Mapping) else {}


def envelope(params: Params) -> dict[str, Json]:
    """Since protocol 2026-07-28, each request says for itself who sends it."""
    meta = members(params.get("_meta"))
    return {key: value for key, value in meta.items() if key.startswith(_ENVELOPE)}


def is_modern(params: Params) -> bool:
    """Whether a request is of 2026-07-28 or later, which have no handshake and no sessions."""
    return VERSION_KEY in members(params.get("_meta"))
