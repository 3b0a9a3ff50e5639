"""Which conversation a call belongs to. MCP has no name for one, so it is read from what there is.

Whoever has a session's id or a token can speak with it, so a run's name holds only a digest.
"""

import base64
import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress

from scarc.integrations.mcp.protocol import CLIENT_KEY, SESSION_HEADER, Params, members
from scarc.rules.values import Json

# Keys of `_meta`: our own, and those of ChatGPT, VS Code and Codex.
_CONVERSATION_KEYS = ("scarc/run", "openai/session", "vscode.conversationId", "threadId")
_RUN_HEADER = "scarc-run"


def new_name() -> str:
    return os.urandom(8).hex()


def named_run(call: Params) -> str:
    """The conversation that the client names in the call, if it does."""
    meta = members(call.get("_meta"))
    name = next(filter(None, map(meta.get, _CONVERSATION_KEYS)), None)
    return _digest(name) if isinstance(name, str | int) else ""


def run_over_http(call: Params, headers: Mapping[str, str], address: str, issued: str = "") -> str:
    """`issued` is an id other than a session's that the client was given, and has sent back.

    Never the connection, nor the request: a client that has several would slip past each cap.
    """
    conversation = headers.get(_RUN_HEADER) or headers.get(SESSION_HEADER) or issued
    if run := named_run(call) or (conversation and _digest(conversation)):
        return run
    client = members(members(call.get("_meta")).get(CLIENT_KEY))
    caller = _account(credentials(headers)) or address
    return _digest([caller, headers.get("user-agent"), client.get("name"), client.get("version")])


def credentials(headers: Mapping[str, str]) -> str:
    return headers.get("authorization") or headers.get("x-api-key", "")


def _account(credentials: str) -> Json:
    """A JSON Web Token is replaced every few minutes, and its subject stays."""
    with suppress(ValueError, RecursionError):
        _, payload, _ = credentials.split(".")
        claims = members(json.loads(base64.urlsafe_b64decode(payload + "==")))
        if claims.get("sub"):
            return [claims.get("iss"), claims["sub"]]
    return credentials


def _digest(value: Json) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
