"""Rules that see the run, and warnings, from a real client through to a real server."""

import asyncio
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from tests.integrations.proxy.running import Project, listening
from tests.integrations.proxy.scripted import call, connected, request, scripted

BANK = [sys.executable, "-m", "tests.integrations.proxy.bank_server"]
ROOT = {"PYTHONPATH": str(Path(__file__).parents[3])}
RULES = """
let @order = seen(get_order)[.order_id == arg(order_id)][-1]
Constraint look_first { block (cancel_order, @order.status != "pending") }
Constraint cap { block (refund, amount + sum(earlier(refund).args.amount) > 300) }
Constraint ask_odd { block (refund, amount == 7) mode ask }
"""
WARNING = 'Constraint old_order { block (get_order, order_id == "W2") mode warn reason "It is archived." }'


@pytest.fixture
def signed(tmp_path):
    return Project(tmp_path, RULES)


@pytest.fixture(scope="module")
def stateless():
    with listening([*BANK, "http", "stateless"], os.environ | ROOT) as url:
        yield url


def program(project, command):
    return StdioServerParameters(command=command[0], args=command[1:], env=project.env | ROOT)


async def passes(client, tool, **arguments):
    return not (await client.call_tool(tool, arguments)).is_error


async def two_conversations(one, other):
    assert not await passes(one, "cancel_order", order_id="W1")
    assert await passes(one, "get_order", order_id="W1")
    assert not await passes(other, "cancel_order", order_id="W1")
    assert await passes(one, "cancel_order", order_id="W1")

    assert await passes(one, "get_order", order_id="W2")
    assert not await passes(one, "cancel_order", order_id="W2")

    for client in (one, other):
        assert sum(await asyncio.gather(*(passes(client, "refund") for _ in range(8)))) == 3


@pytest.mark.asyncio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("route", ["url", "listen"])
async def test_each_client_has_its_own_past(signed, stateless, route, mode):
    with ExitStack() as running:
        command = signed.proxy("--url", stateless)
        if route == "listen":
            env = os.environ | signed.env
            server = running.enter_context(listening([*command, "--listen", "0"], env))
        else:
            server = program(signed, command)
        async with Client(server, mode=mode) as one, Client(server, mode=mode) as other:
            await two_conversations(one, other)


@pytest.mark.asyncio
@pytest.mark.parametrize("sessions", [[], ["stateless"]])
async def test_so_it_has_with_the_gate_in_the_server(signed, sessions):
    command = [*BANK, "http", *sessions, "--gate", str(signed.bundle), str(signed.trust)]
    with listening(command, os.environ | ROOT) as url:
        for mode in ("legacy", "auto"):
            async with Client(url, mode=mode) as one, Client(url, mode=mode) as other:
                await two_conversations(one, other)


@pytest.mark.asyncio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_persons_answer(signed, stateless, mode):
    answers = iter(["decline", "accept"])

    async def person(context, params):
        return types.ElicitResult(action=next(answers))

    server = program(signed, signed.proxy("--url", stateless))
    async with Client(server, mode=mode, elicitation_callback=person) as client:
        passed = [await passes(client, "refund", amount=n) for n in (7, 7, 294, 293)]
    assert passed == [False, True, False, True]
    declined = signed.records()[0]
    assert (declined["status"], declined["by"]) == ("refused", "person")


@pytest.mark.parametrize("route", ["url", "listen"])
def test_what_counts_towards_a_rule(signed, route):
    order = {"content": [], "structuredContent": {"order_id": "W1", "status": "pending"}}
    with scripted() as server, connected(route, signed, server) as ask:
        server.failing = {"tools/call": 429}
        ask(call("refund", amount=300))  # it never ran
        server.failing = {"tools/call": 504}
        assert b"Blocked" not in ask(call("refund", amount=300))  # it may have
        assert b"Blocked" in ask(call("refund", amount=300))

        server.failing = {}
        for method, created, fetched in [
            ("tasks/result", {"task": {"taskId": "t"}}, order),
            ("tasks/get", {"resultType": "task", "taskId": "t"}, {"result": order}),
        ]:
            meta = {"scarc/run": method}
            server.result = json.dumps(created).encode()
            ask(call("get_order", meta, order_id="W1"))
            assert b"Blocked" in ask(call("cancel_order", meta, order_id="W1"))
            server.result = json.dumps(fetched).encode()
            ask(request(method, taskId="t"))
            assert b"Blocked" not in ask(call("cancel_order", meta, order_id="W1"))


@pytest.mark.asyncio
async def test_a_named_run_outlives_its_proxy(signed, stateless, history):
    def proxy(run):
        command = signed.proxy("--url", stateless, "--history", str(history), "--run", run)
        return Client(program(signed, command))

    async with proxy("a") as client:
        assert await passes(client, "get_order", order_id="W1")
        assert await passes(client, "refund", amount=300)
    for run in "ab":
        async with proxy(run) as client:
            assert await passes(client, "cancel_order", order_id="W1") == (run == "a")
            assert await passes(client, "refund") == (run == "b")


@pytest.mark.parametrize("route", ["url", "listen"])
def test_a_warning_is_added_to_any_result(tmp_path, route):
    with scripted() as server, connected(route, Project(tmp_path, WARNING), server) as ask:
        for server.form in ("json", "events"):
            for depth in (1, 150, 5_000):
                odd = rb'"odd": [NaN, "\ud83d", %s]' % (b"[" * depth + b"]" * depth)
                server.result = b'{"structuredContent": {%s}, "content": [ ]}' % odd
                reply = ask(call("get_order", order_id="W2"))
                assert odd in reply and reply.count(b"It is archived.") == 2


@pytest.mark.asyncio
async def test_a_warning_reaches_a_real_client(tmp_path, stateless):
    project = Project(tmp_path, WARNING)
    async with Client(program(project, project.proxy("--url", stateless))) as client:
        warned = await client.call_tool("get_order", {"order_id": "W2"})
    assert not warned.is_error and "shipped" in warned.content[0].text
    assert "It is archived." in warned.content[1].text
    assert "It is archived." in warned.structured_content["scarc_warning"]
