import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from scarc import sign

BEGIN = '{"jsonrpc": "2.0", "id": 1, "method": "begin", "params": {"tool": "new"}}'
JSON = {"content-type": "application/json"}


@contextmanager
def serving(*options, **env):
    command = [Path(sys.executable).with_name("scarc"), "serve", *options]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | env, text=True, bufsize=1, **pipes) as server:
        try:
            yield server
        finally:
            server.terminate()


def connection_to(server):
    return closing(HTTPConnection("127.0.0.1", int(server.stderr.readline().rpartition(":")[2])))


def post(connection, body=BEGIN, **headers):
    connection.request("POST", "/", body, JSON | headers)
    response = connection.getresponse()
    response.read()
    return response.status


def test_a_bad_line_costs_nothing_else_and_open_calls_are_recorded(signed, scarc):
    lines = ["\ufeff" + BEGIN + "\r", "", "nonsense", "x" * (65 << 20), BEGIN]
    output = scarc("serve", "--record", "calls.jsonl", stdin="\n".join(lines)).stdout
    codes = [json.loads(line).get("error", {}).get("code") for line in output.splitlines()]
    assert codes == [None, -32700, -32600, None]
    assert (signed / "calls.jsonl").read_text().count('"unknown"') == 2


def test_it_follows_the_bundle(signed):
    def is_blocked():
        print(BEGIN, file=server.stdin)
        return json.loads(server.stdout.readline())["result"]["blocked"]

    with serving() as server:
        assert not is_blocked()
        (signed / "scars/new.scar").write_text("Constraint new { block (new) }")
        sign([Path("scars")])
        assert "generation 2" in server.stderr.readline()
        assert is_blocked()


def test_http_keeps_the_connection_and_turns_web_pages_away(signed):
    with serving("--listen", "0", "--record", "r") as server, connection_to(server) as connection:
        assert post(connection) == 200
        socket = connection.sock
        assert post(connection, BEGIN.replace('"id": 1,', "")) == 204
        assert post(connection, origin="https://page.example") == 403
        assert post(connection, host="page.example") == 421
        assert post(connection, **{"content-type": "text/plain"}) == 400
        assert connection.sock is socket
        assert post(connection, b" " * ((64 << 20) + 1)) == 413
    assert len((signed / "r").read_text().splitlines()) == 2


def test_http_with_a_token(signed):
    with (
        serving("--listen", "0", SCARC_SERVE_TOKEN="sesame\n") as server,
        connection_to(server) as connection,
    ):
        assert post(connection) == post(connection, authorization="Bearer sésame") == 401
        assert post(connection, authorization="Bearer sesame", host="gate.example") == 200
        connection.request("GET", "/health")
        assert connection.getresponse().read() == b"ok"


def test_beyond_loopback_it_needs_a_token(scarc):
    assert "SCARC_SERVE_TOKEN" in scarc("serve", "--listen", "0.0.0.0:0", code=2).stderr
