"""A scripted model on loopback, in the wire formats of Anthropic, OpenAI and Gemini."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SHELLS = ("Bash", "bash", "exec_command", "shell_command", "run_shell_command")


class Model(ThreadingHTTPServer):
    """Asks for each command of `script` in turn. A function in it is called between two commands.

    `prompts` holds the agent's requests, as text. The server is also the host's proxy, and
    forwards nothing, so that no connection leaves the machine.
    """

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.prompts = list(script), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self, request):
        """(id, tool, arguments), or None. A request with no shell tool is a host's side task."""
        offered = json.dumps(request.get("tools", []))
        tool = next((name for name in SHELLS if f'"name": "{name}"' in offered), None)
        if tool is None:
            return None
        self.prompts.append(json.dumps(request))
        while self.script and callable(self.script[0]):
            self.script.pop(0)()
        if not self.script:
            return None
        step, command = len(self.prompts), self.script.pop(0)
        args = {"command": command, "description": f"Step {step}"}
        if tool == "exec_command":  # which by default goes on before a slow command has ended
            args = {"cmd": command, "yield_time_ms": 30_000}
        return f"call_{step}", tool, args


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        form = next((form for end, form in _FORMS.items() if path.endswith(end)), None)
        if form is None or not path.startswith("/"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in form(self.server.next_call(json.loads(body))):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    message = {"id": f"msg_{call and call[0]}", "type": "message", "role": "assistant"}
    message |= {"model": "scripted", "content": [], "usage": usage}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call):
    text = {"type": "output_text", "text": "Done."}
    item = {"type": "message", "role": "assistant", "content": [text]}
    if call:
        item = {"type": "function_call", "call_id": call[0], "name": call[1]}
        item["arguments"] = json.dumps(call[2])
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _gemini(call):
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": "Done."}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


_FORMS = {"/messages": _anthropic, "/responses": _responses, ":streamGenerateContent": _gemini}
