"""Which conversation a call belongs to. MCP has no name for one, so it is read from what there is.

Whoever has a session's id or a token can speak with it, so a run's name holds only a digest.
"""

import hashlib
import json
import os

from scarc.integrations.mcp.protocol import Params, members
from scarc.rules.values import Json

# Keys of `_meta`: our own, and those of ChatGPT, VS Code and Codex.
_CONVERSATION_KEYS = ("scarc/run", "openai/session", "vscode.conversationId", "threadId")


def new_name() -> str:
    return os.urandom(8).hex()


def named_run(call: Params) -> str:
    """The conversation that the client names in the call, if it does."""
    meta = members(call.get("_meta"))
    name = next(filter(None, map(meta.get, _CONVERSATION_KEYS)), None)
    return run_name(name) if isinstance(name, str | int) else ""


def run_name(value: Json) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
