"""Stand-ins for models: in process, and behind an OpenAI-compatible server on loopback."""

import json
import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from scarc.cohort import Reply
from scarc.cohort.embedding import unit


def call(tool, **args):
    return json.dumps({"tool": tool, "args": args})


class Script:
    """Says its lines in order, then the last for ever. An exception among them is raised."""

    name = "script"

    def __init__(self, *lines):
        self.lines = lines
        self.requests = []

    def complete(self, request):
        line = self.lines[min(len(self.requests), len(self.lines) - 1)]
        self.requests.append(request)
        if isinstance(line, BaseException):
            raise line
        return Reply(line(request) if callable(line) else line, 100, 10)


class HashedWords:
    name = "hashed words"

    def __init__(self):
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        counts = np.zeros((len(texts), 512))
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.lower()):
                counts[row, zlib.crc32(word.encode()) % 512] += 1
        return unit(counts)


def completion(content=None, tool=None, arguments=None):
    message = {"role": "assistant", "content": content}
    if tool:
        function = {"name": tool, "arguments": arguments}
        message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
    usage = {"prompt_tokens": 71, "completion_tokens": 13, "total_tokens": 84}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage}


def embeddings(body):
    vectors = 3 * HashedWords().embed(body["input"])
    rows = [{"index": index, "embedding": row.tolist()} for index, row in enumerate(vectors)]
    return {"data": rows[::-1]}


@contextmanager
def http_server(answer):
    """`answer(request)` gives JSON, bytes, or a status and either. Yields the URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "0")
            requests.append(self)
            reply = answer(self)
            status, content = reply if isinstance(reply, tuple) else (200, reply)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            with suppress(ConnectionError):  # the client timed out
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
