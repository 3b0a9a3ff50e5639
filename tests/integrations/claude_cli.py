"""The Claude Agent SDK with the CLI that it bundles, before a scripted model on loopback."""

import asyncio
import inspect
import json
import os
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from unittest.mock import patch

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ResultMessage,
    create_sdk_mcp_server,
    tool,
)
from pydantic_core import to_json

from scarc.integrations.claude_agent_sdk import protect
from tests.integrations.drivers import Talk


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.partition("?")[0].endswith("/messages"):
            return self.send_error(404)
        calls = []
        if request.get("tools"):  # the CLI asks for titles and the like too
            self.server.messages, calls = request["messages"], next(self.server.turns, [])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in _events(calls):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass


def _events(calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{os.urandom(8).hex()}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
    }
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": id, "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(args)},
        )
        for id, name, args in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "done"})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if calls else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


@contextmanager
def _scripted(turns, home, variables):
    """The CLI inherits no variable, and its proxy is the script's server, which refuses to be one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        server.turns, url = iter(turns), f"http://127.0.0.1:{server.server_port}"
        switches = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK"
        variables = variables | dict.fromkeys(switches.split(), "1")
        variables |= {
            "HOME": str(home),
            "TMPDIR": str(home),
            "PATH": os.defpath,
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
        }
        variables |= {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1"}
        Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            with patch.dict(os.environ, variables, clear=True):
                yield server
        finally:
            server.shutdown()


def _as_tool(function):
    @tool(function.__name__, function.__doc__, {"type": "object", "properties": {}})
    async def run(args):
        result = function(**args)
        result = await result if inspect.isawaitable(result) else result
        text = result if isinstance(result, str) else to_json(result).decode()
        return {"content": [{"type": "text", "text": text}]}

    return run


def session(gate, functions, turns, context=None, variables=None, **options):
    """Gives the session's id, and the messages that the model last read."""
    home = Path(os.environ["XDG_STATE_HOME"]).with_name("claude")
    home.mkdir(exist_ok=True)
    names = [function.__name__ for function in functions]
    defaults = {
        "cwd": home,
        "tools": [],
        "permission_mode": "default",
        "setting_sources": [],
        "mcp_servers": {
            "shop": create_sdk_mcp_server("shop", tools=list(map(_as_tool, functions)))
        },
        "allowed_tools": [*names, *(f"mcp__shop__{name}" for name in names)],
    }
    gated = protect(ClaudeAgentOptions(**defaults | options), gate, context=context)

    async def run():
        async with ClaudeSDKClient(gated) as client:
            await client.query("go")
            messages = [message async for message in client.receive_response()]
        assert isinstance(messages[-1], ResultMessage) and not messages[-1].is_error, messages[-1]
        return messages[-1].session_id

    with _scripted(turns, home, variables or {}) as server:
        return asyncio.run(asyncio.wait_for(run(), 120)), server.messages


def answers(messages):
    blocks = [
        block for one in messages if isinstance(one["content"], list) for block in one["content"]
    ]
    results = [block["content"] for block in blocks if block["type"] == "tool_result"]
    return [(one if isinstance(one, str) else one[0]["text"]).partition("\n")[0] for one in results]


def claude_host(gate, function, args, sync, context=None):
    bare_names = {"CLAUDE_AGENT_SDK_MCP_NO_PREFIX": "1"}
    turns = [[("c1", function.__name__, args)]]
    return answers(session(gate, [function], turns, context, bare_names)[1])[0]


claude_host.lacks, claude_host.is_slow = ("defaults", "validators"), True


def claude_talk(gate, functions, turns, saved=None):
    turns = [[(id, f"mcp__shop__{name}", args) for id, name, args in turn] for turn in turns]
    id, messages = session(gate, functions, turns, resume=saved)
    return Talk(id, json.dumps(messages))
