"""An HTTP server that a test steers, and a client that speaks to a proxy line by line."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import httpx2

from tests.integrations.proxy.running import listening

MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


class Scripted(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.sessions = None  # a set, for a server that keeps them
        self.gone = 404
        self.default, self.hints = "dev", {}
        self.result = b'{"content":[]}'
        self.form = "json"
        self.failing = {}  # methods, and the HTTP status that each gets
        self.got, self.held = [], b""
        self.numbers = count()

    def sent(self, method):
        return [body for body, _ in self.got if json.loads(body).get("method") == method]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_DELETE(self):
        self.server.sessions.discard(self.headers["mcp-session-id"])
        self.answer(200)

    def do_GET(self):
        if self.headers["last-event-id"] != "e1":
            return self.answer(405)
        self.answer(200, b"data: %s\n\n" % self.server.held, "text/event-stream")

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        message, session, headers = json.loads(body), self.headers["mcp-session-id"], {}
        method = message.get("method")
        if method in server.failing:
            return self.answer(server.failing[method], b"no", "text/plain")
        if method == "initialize" and server.sessions is not None:
            server.sessions.add(new := f"s{next(server.numbers)}")
            headers = {"mcp-session-id": new}
        elif session not in ([None] if server.sessions is None else server.sessions):
            error = {"code": -32000, "message": "No valid session ID provided"}
            return self.answer(server.gone, json.dumps({"id": None, "error": error}).encode())
        server.got.append((body, self.headers))
        if "id" not in message:
            return self.answer(202)
        schema = {"properties": {"env": {"default": server.default}}}
        listed = {"tools": [{"name": "deploy", "inputSchema": schema}], **server.hints}
        fixed = {"tools/list": listed, "initialize": {"protocolVersion": "2025-11-25"}}
        result = json.dumps(fixed[method]).encode() if method in fixed else server.result
        reply = b'{"result":%s,"jsonrpc":"2.0","id":%s}' % (
            result,
            json.dumps(message["id"]).encode(),
        )
        if server.form == "json" or method != "tools/call":
            return self.answer(200, reply, **headers)
        server.held = reply
        events = {
            "events": b": hello\r\nevent: message\r\ndata: %s\r\n\r\n" % reply,
            "resumed": b"id: e1\rretry: 1\rdata:\r\r",
            "broken": b"",
        }
        self.answer(200, events[server.form], "text/event-stream")


@contextmanager
def scripted():
    with Scripted() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def request(method, id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def call(name="deploy", meta=None, **arguments):
    return request("tools/call", name=name, arguments=arguments, _meta=meta or {})


@contextmanager
def by_stdio(project, *arguments):
    """Gives a function from a request's bytes to the reply's."""
    pipe, env = subprocess.PIPE, os.environ | project.env
    with subprocess.Popen(project.proxy(*arguments), stdin=pipe, stdout=pipe, env=env) as proxy:

        def ask(line):
            proxy.stdin.write(line + b"\n")
            proxy.stdin.flush()
            return proxy.stdout.readline()[:-1] if b'"id"' in line else None

        yield ask


def by_http(url, client=httpx2, **headers):
    """Sends back a session's id, and resumes a stream, as clients do."""

    def ask(line):
        answer = client.post(
            url, content=line, headers=headers | {"content-type": "application/json"}
        )
        if "mcp-session-id" in answer.headers:
            headers["mcp-session-id"] = answer.headers["mcp-session-id"]
        if answer.content.startswith(b"id: e1"):
            answer = client.get(url, headers=headers | {"last-event-id": "e1"})
        return answer.content.split(b"data: ", 1)[-1].rstrip()

    return ask


def listener(project, server, *options):
    command = project.proxy("--url", server.url, "--listen", "0", *options)
    return listening(command, os.environ | project.env)


@contextmanager
def connected(route, project, server):
    if route == "url":
        with by_stdio(project, "--url", server.url) as ask:
            yield ask
    else:
        with listener(project, server) as url, httpx2.Client() as client:
            yield by_http(url, client)
