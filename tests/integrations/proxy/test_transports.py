"""A real client, the real `scarc proxy` and a real server, by each route and in each protocol."""

import asyncio
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.integrations.proxy.running import SERVER, Project, listening

RULES = """
Constraint no_prod { block (deploy, env == "prod") reason "It is live." }
Constraint ask_us { block (deploy, env == "us") mode ask }
"""
TOKEN = {"authorization": "Bearer sesame"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture(scope="module")
def remote():
    with listening([*SERVER, "http"]) as url:
        yield url


@pytest.fixture(scope="module")
def listener(remote, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("listener"), RULES)
    command = project.proxy("--url", remote, "--listen", "0", "--allow-host", "gate.example")
    with listening(command, os.environ | project.env) as url:
        project.url = url
        yield project


@pytest.fixture
def signed(tmp_path):
    return Project(tmp_path, RULES)


def started(project, *arguments):
    program, *rest = project.proxy(*arguments)
    return StdioServerParameters(command=program, args=rest, env=project.env | {"TOKEN": "sesame"})


@asynccontextmanager
async def over_http(url):
    async with (
        httpx2.AsyncClient(headers=TOKEN, timeout=None) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=None) as streams,
    ):
        yield streams


async def text_of(call):
    return (await call).content[0].text


async def read(client, name):
    return (await client.read_resource(f"fixture://{name}")).contents[0].text


async def agree(context, params):
    return types.ElicitResult(action="accept")


@pytest.mark.asyncio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("route", ["program", "url", "listen"])
async def test_all_but_blocked_calls_passes_through(request, route, mode):
    project = request.getfixturevalue("listener" if route == "listen" else "signed")
    earlier = len(project.records())
    if route == "listen":
        server = over_http(project.url)
    elif route == "url":
        remote = request.getfixturevalue("remote")
        server = started(project, "--url", remote, "--header", "Authorization: Bearer $TOKEN")
    else:
        server = started(project, "--", *SERVER)

    async with Client(server, mode=mode, elicitation_callback=agree) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        blocked = await client.call_tool("deploy")  # by a default, before any tool list
        assert blocked.is_error and "It is live." in blocked.content[0].text
        assert await text_of(client.call_tool("deploy", {"env": "dev"})) == "deployed to dev"
        assert (await client.call_tool("deploy", {"env": "broken"})).is_error
        asked = await client.call_tool("deploy", {"env": "us"})
        assert asked.is_error == ((route, mode) == ("listen", "legacy"))
        await cancel_a_call(client)
        assert "deploy prod" not in await read(client, "events")

        assert [tool.name for tool in (await client.list_tools()).tools] == [
            "deploy",
            "echo",
            "wait",
            "die",
        ]
        prompt = await client.get_prompt("greet", {"name": "Zoë"})
        assert prompt.messages[0].content.text == "Hello, Zoë"
        texts = ["naïve \u2028 \n 🙂", "x" * 1_200_000, *map(str, range(20))]
        calls = [client.call_tool("echo", {"text": text, "region": "é"}) for text in texts]
        assert await asyncio.gather(*map(text_of, calls)) == texts
        assert await read(client, "environment") == ("kept" if route == "program" else "")

    records = project.records()[earlier:]
    first = ["blocked", "ok", "failure", "blocked" if asked.is_error else "ok", "unknown"]
    assert [record["status"] for record in records] == first + ["ok"] * len(texts)
    assert "no such cluster" in records[2]["error"]
    assert len({record["run"] for record in records}) == 1


async def cancel_a_call(client):
    before, waiting = await read(client, "events"), asyncio.Event()

    async def on_progress(*progress):
        waiting.set()

    call = asyncio.create_task(client.call_tool("wait", progress_callback=on_progress))
    await waiting.wait()
    call.cancel()
    async with asyncio.timeout(60):
        while (await read(client, "events")).count("cancelled") == before.count("cancelled"):
            await asyncio.sleep(0.02)


@pytest.mark.asyncio
async def test_a_new_generation_counts_at_once_and_a_bad_one_never(signed):
    first = signed.bundle.read_bytes()
    async with Client(started(signed, "--", *SERVER)) as client:
        assert not (await client.call_tool("deploy", {"env": "eu"})).is_error
        signed.sign(RULES + 'Constraint no_eu { block (deploy, env == "eu") }')
        assert "no_eu" in await text_of(client.call_tool("deploy", {"env": "eu"}))
        for spoil in (
            lambda: signed.bundle.write_text("{"),
            signed.bundle.unlink,
            lambda: signed.bundle.write_bytes(first),
        ):
            spoil()
            assert "no_eu" in await text_of(client.call_tool("deploy", {"env": "eu"}))
        with pytest.raises(MCPError, match="The server has ended"):
            await client.call_tool("die")
    assert [record["generation"] for record in signed.records()] == [1, 2, 2, 2, 2, 2]
    assert signed.records()[-1]["status"] == "unknown"

    restarted = run(signed, "--", *SERVER)
    assert restarted.returncode == 1
    assert "generation" in restarted.stderr


def run(project, *arguments, stdin=""):
    command, env = project.proxy(*arguments), os.environ | project.env
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def test_a_server_that_ends_ends_the_proxy_while_the_client_waits(signed):
    with subprocess.Popen(
        signed.proxy("--", "false"), stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as proxy:
        assert proxy.stderr.read() == b"error: the server has ended\n"
        assert proxy.wait() == 1


def test_a_terminated_proxy_takes_its_server_with_it(signed):
    command = signed.proxy("--", "sh", "-c", "echo $$ >&2; exec sleep 600")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as proxy:
        server = int(proxy.stderr.readline())
        proxy.send_signal(signal.SIGTERM)
        assert proxy.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "either"),
        (["--url", "ftp://files.example"], "http://"),
        (["--listen", "80", "--", "cat"], "need --url"),
        (["--url", "http://mcp.example", "--listen", "everywhere"], "HOST:PORT"),
        (["--url", "http://mcp.example", "--header", "X: $NOT_SET_ANYWHERE"], "NOT_SET_ANYWHERE"),
        (["--", "no-such-program"], "no such program"),
    ],
)
def test_a_wrong_call(signed, arguments, said):
    done = run(signed, *arguments)
    assert done.returncode == 2
    assert said in done.stderr


def post(url, body, **headers):
    accept = {"accept": "application/json, text/event-stream"}
    return httpx2.post(url, json=body, headers=accept | headers, timeout=None)


def test_it_listens_on_loopback_and_turns_web_pages_away(listener):
    assert listener.url.startswith("http://127.0.0.1:")
    assert post(listener.url, PING, origin="https://page.example").status_code == 403
    assert post(listener.url, PING, host="page.example").status_code == 421
    assert post(listener.url, PING, host="gate.example").status_code == 401  # the server's answer
    assert post(listener.url + "/other", PING).status_code == 404


def test_the_servers_refusals_reach_the_client(listener):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "deploy"}}
    assert post(listener.url, call).headers["www-authenticate"] == "Bearer"
    assert post(listener.url, call, **TOKEN, **{"mcp-session-id": "gone"}).status_code == 404


def test_a_batch_is_refused(listener):
    answer = post(listener.url, [PING], **TOKEN)
    assert answer.status_code == 400
    assert "no batches" in answer.text


def test_a_redirect_does_not_lead_the_client_round_the_gate(signed, remote):
    with listening(signed.proxy("--url", remote.replace("/mcp", "/moved"), "--listen", "0")) as url:
        answer = post(url, PING)
    assert answer.status_code == 502
    assert "location" not in answer.headers


def test_a_server_that_cannot_be_reached_is_an_error_for_each_request(signed):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/mcp"
        done = run(signed, "--url", url, stdin='{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    assert '"id":1' in done.stdout and "ConnectError" in done.stdout
