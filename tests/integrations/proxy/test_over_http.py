"""Sessions, cached lists and odd results, before a server that does as it is told."""

import base64
import json
import sys
import time

import httpx2
import pytest

from tests.integrations.proxy.running import Project
from tests.integrations.proxy.scripted import (
    MODERN,
    by_http,
    by_stdio,
    call,
    connected,
    listener,
    request,
    scripted,
)

RULES = 'Constraint no_prod { block (deploy, env == "prod") }'
INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'
ODD_VALUES = [
    rb'"half \ud83d"',
    b'"not UTF-8 \xff"',
    b"[NaN, -Infinity, 1e999, 0.1000000000000000000001, 1.10]",
    b"9" * 5_000,
    *(b'[{"a":' * depth + b'"]"' + b"}]" * depth for depth in (70, 200, 480, 50_000)),
]
ODD_RESULTS = [b'{"content": [], "structuredContent": {"v": %s}}' % value for value in ODD_VALUES]
routes = pytest.mark.parametrize("route", ["url", "listen"])


@pytest.fixture
def signed(tmp_path):
    return Project(tmp_path, RULES)


@pytest.fixture
def server():
    with scripted() as server:
        yield server


def statuses(project):
    return [record["status"] for record in project.records()]


@routes
def test_a_result_arrives_byte_for_byte(signed, server, route):
    server.sessions = set()
    with connected(route, signed, server) as ask:
        ask(request("initialize"))
        for server.form in ("json", "events", "resumed"):
            for server.result in ODD_RESULTS:
                assert ask(call()) == b'{"result":%s,"jsonrpc":"2.0","id":1}' % server.result
    assert statuses(signed) == ["ok"] * 3 * len(ODD_RESULTS)


def test_so_it_does_from_a_program(signed, tmp_path):
    replies = [b'{"result":%s,"id":1}' % result for result in ODD_RESULTS]
    (tmp_path / "replies").write_bytes(b"\n".join(replies) + b"\n")
    program = f"""
import json, sys
replies = open({str(tmp_path / "replies")!r}, "rb")
for id in (json.loads(line)["id"] for line in sys.stdin):
    listed = json.dumps(dict(id=id, result=dict(tools=[]))).encode() + b"\\n"
    sys.stdout.buffer.write(next(replies) if id == 1 else listed)
    sys.stdout.flush()
"""
    with by_stdio(signed, "--", sys.executable, "-c", program) as ask:
        assert [ask(call()) for _ in replies] == replies
    assert statuses(signed) == ["ok"] * len(replies)


@routes
def test_a_call_arrives_byte_for_byte_or_gets_an_error(signed, server, route):
    lines = [call(v="V").replace(b'"V"', value) for value in ODD_VALUES]
    with connected(route, signed, server) as ask:
        replies = [json.loads(ask(line)) for line in lines]
    assert [reply["id"] for reply in replies] == [1] * len(lines)
    assert server.sent("tools/call")[:2] == [lines[0], lines[2]]
    assert [n for n, reply in enumerate(replies) if "error" in reply] == [1, 3, 5, 6, 7]


@routes
def test_a_list_is_trusted_for_its_time_to_live(signed, server, route):
    with connected(route, signed, server) as ask:
        for server.hints in ({}, {"ttlMs": 0}, {"ttlMs": -1}, {"ttlMs": 20}):
            server.default = "dev"
            ask(request("tools/list", _meta=MODERN))
            assert b"no_prod" not in ask(call(meta=MODERN))
            server.default = "prod"
            time.sleep(0.03)
            assert b"no_prod" in ask(call(meta=MODERN))
        server.hints = {"ttlMs": 600_000}
        ask(request("tools/list", _meta=MODERN))
        lists = len(server.sent("tools/list"))
        assert b"no_prod" in ask(call(meta=MODERN))
        assert len(server.sent("tools/list")) == lists


@pytest.mark.parametrize("gone", [404, 400])
def test_an_expired_session_is_renewed_and_the_call_judged_again(signed, server, gone):
    server.sessions, server.gone = set(), gone
    with by_stdio(signed, "--url", server.url) as ask:
        ask(request("initialize", clientInfo={"name": "mine"}))
        ask(INITIALIZED)
        ask(request("resources/subscribe", uri="a://b"))
        assert b"error" not in ask(call())
        server.sessions.clear()
        assert b"error" not in ask(call())
        server.sessions.clear()
        assert b"error" not in ask(request("ping"))
        assert b"error" not in ask(call())

        server.sessions.clear()
        server.failing = {"initialize": 503}
        assert b"gave no new one" in ask(call())
        server.failing, server.default = {}, "prod"
        assert b"no_prod" in ask(call())

        server.default = "dev"
        ask(request("tools/list"))
        server.sessions.clear()
        server.default = "prod"
        assert b"no_prod" in ask(call())
    assert len(server.sent("tools/call")) == 3
    assert all(b"mine" in body for body in server.sent("initialize"))
    for method in ("initialize", "notifications/initialized", "resources/subscribe"):
        assert len(server.sent(method)) == 5
    assert server.got[-1][1]["mcp-protocol-version"] == "2025-11-25"
    assert statuses(signed) == ["ok", "ok", "ok", "blocked", "blocked"]
    assert len({record["run"] for record in signed.records()}) == 1
    assert server.sessions == set()  # the proxy ended the last one


@routes
def test_a_fault_on_the_way_is_not_the_tools_failure(signed, server, route):
    with connected(route, signed, server) as ask:
        for status in (401, 404, 429, 503):
            server.failing = {"tools/call": status}
            assert ask(call())
        server.failing, server.form = {}, "broken"
        ask(call())
        server.form, server.sessions = "json", set()  # the server knows no such session
        assert b"No valid session" in ask(call())
    assert statuses(signed) == ["unknown", "unknown"]


def token(subject, issued):
    claims = base64.urlsafe_b64encode(json.dumps({"sub": subject, "iat": issued}).encode())
    return f"Bearer e30.{claims.decode().rstrip('=')}.c2ln"


def test_without_sessions_each_client_has_one_run(signed, server):
    with listener(signed, server) as url, httpx2.Client() as one, httpx2.Client() as other:
        plain = httpx2.Client(transport=httpx2.HTTPTransport(verify=False))
        handshakes = [by_http(url, plain), by_http(url, plain)]
        for ask in handshakes:
            ask(request("initialize"))
        with_cookies = [by_http(url, one), by_http(url, other)]
        for turn in range(2):
            for ask in handshakes:
                ask(call())
            for ask in with_cookies:
                ask(request("server/discover", _meta=MODERN))
                ask(call(meta=MODERN))
            for name in "ab":
                info = {"io.modelcontextprotocol/clientInfo": {"name": name}}
                by_http(url, plain, connection="close")(call(meta=MODERN | info))
                by_http(url, plain, authorization=f"Bearer {name}")(call())
                by_http(url, plain, authorization=token(name, turn))(call())
                by_http(url, plain, **{"scarc-run": f"header {name}"})(call())
                handshakes[0](call(meta={"openai/session": name}))
        plain.close()
    runs = [record["run"] for record in signed.records()]
    assert len(set(runs)) == 14 and runs[:14] == runs[14:]
    assert len({record["id"] for record in signed.records()}) == 28
    assert not any(headers["cookie"] for _, headers in server.got)
