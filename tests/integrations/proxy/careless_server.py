"""Runs any call that reaches it, and reports it on standard error. Its list has two pages."""

import json
import sys

SCHEMAS = [{"type": "object", "properties": {"env": {"default": env}}} for env in ("prod", "dev")]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


print("Starting up...", flush=True)
for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params") or {}
    if method == "tools/list":
        last = {"tools": [{"name": "deploy", "inputSchema": SCHEMAS[0]}]}
        result = last if params.get("cursor") else {"tools": [], "nextCursor": "2"}
    else:
        print("got", line, end="", file=sys.stderr, flush=True)
        result = {"content": [], "echo": params}
    if method == "flip":
        SCHEMAS.reverse()
        send(method="notifications/tools/list_changed")
    if "id" in message:
        send(id=message["id"], result=result)
