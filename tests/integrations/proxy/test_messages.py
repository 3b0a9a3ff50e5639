"""Messages that no SDK's client would send, before a server that would run them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integrations.proxy.running import Project

CARELESS = [sys.executable, str(Path(__file__).with_name("careless_server.py"))]
RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint no_interns { when ($role == "intern") block (restart) }
"""


def message(method, params, **rest):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest})


def deploy(env, **rest):
    return message("tools/call", {"name": "deploy", "arguments": {"env": env}}, **rest)


@pytest.fixture
def signed(tmp_path):
    return Project(tmp_path, RULES)


def exchange(project, lines, *options):
    command = project.proxy(*options, "--", *CARELESS)
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=True
    )
    assert "Traceback" not in done.stderr
    replies = [json.loads(line) for line in done.stdout.split("\n")[:-1]]
    return replies, [line[4:] for line in done.stderr.split("\n") if line.startswith("got ")]


def test_no_form_of_a_blocked_call_reaches_the_server(signed):
    replies, reached = exchange(
        signed,
        [
            message("tools/call", {"name": "deploy"}, id="default"),
            message("tools/call", {"name": "deploy", "arguments": None}, id="null"),
            message("tools/call", {"name": "deploy", "arguments": '{"env": "prod"}'}, id="text"),
            message("tools/call", {"name": "ls", "Name": "deploy"}, id="twin"),
            message("tools/call", {"name": ["deploy"]}, id="list"),
            deploy("prod"),
            f"[{deploy('prod', id='batch')}]",
            deploy("prod", id="escaped").replace("tools/call", r"tools\/\u0063all"),
            deploy("dev", id="last").replace('"env": "dev"', '"env": "dev", "env": "prod"'),
            deploy("dev", id="first").replace('"env": "dev"', '"env": "prod", "env": "dev"'),
            deploy("prod", id="cut")[:-9],
            deploy("prod", id="case").replace('"method"', '"method": "ping", "Method"'),
            message("ping", {"a": "A"}, id="line").replace('"A"', f"\r{deploy('prod')}\r"),
            "",
        ],
    )
    assert [json.loads(line)["id"] for line in reached] == ["first", "case", "line"]
    assert "tools/call" not in reached[1]
    assert "prod" not in reached[0]
    by_id = {reply["id"]: reply for reply in replies}
    for name in ("default", "null", "text", "escaped", "last"):
        assert "no_prod" in by_id[name]["result"]["content"][0]["text"]
    assert by_id["twin"]["error"]["code"] == by_id["list"]["error"]["code"] == -32602
    batch, cut = (reply["error"]["message"] for reply in replies if reply["id"] is None)
    assert "no batches" in batch and "not a JSON-RPC message" in cut


def test_the_rest_arrives_unchanged_and_in_order(signed):
    odd = {"big": 2**70, "small": 1e-7, "none": None, "text": "é\u2028", "_meta": {"a/b": [1]}}
    lines = [
        message("tools/call", {"name": "deploy", "arguments": {"env": "dev"}, **odd}, id=1),
        message("notifications/progress", odd),
        message("tools/call", {"name": "restart"}, id="1"),
        message("vendor/method", odd, id=2),
    ]
    paging = [message("tools/list", {}, id=3), message("tools/list", {"cursor": "2"}, id=4)]
    replies, reached = exchange(signed, lines + paging, "--context", "role=admin")
    assert list(map(json.loads, reached)) == list(map(json.loads, lines))
    assert [reply["id"] for reply in replies] == [1, "1", 2, 3, 4]
    assert replies[2]["result"]["echo"] == odd
    assert replies[3]["result"] == {"tools": [], "nextCursor": "2"}


def test_changed_defaults_are_fetched_again(signed):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(signed.proxy("--", *CARELESS), **pipes) as proxy:

        def ask(method, params):
            print(message(method, params, id=1), file=proxy.stdin, flush=True)
            return next(reply for reply in map(json.loads, proxy.stdout) if "id" in reply)["result"]

        blocked = []
        for _ in range(3):
            blocked.append("isError" in ask("tools/call", {"name": "deploy"}))
            ask("flip", {})
    assert blocked == [True, False, True]
