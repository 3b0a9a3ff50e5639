"""In every host, a call enters by `Gate.begin` once, with its id, and ends with its result."""

import asyncio
import json

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp import Client
from mcp.server import MCPServer
from mcp.types import ElicitResult

from scarc import Blocked, Gate, keygen, sign
from scarc.gate.attempt import Attempt
from scarc.integrations import mcp, openai_agents
from scarc.integrations.hooks.answer import Hook
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.hosts import HOSTS as HOOK_HOSTS
from scarc.integrations.hooks.options import Options
from scarc.integrations.langchain import ScarcMiddleware
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.proxy.messages import written
from scarc.integrations.proxy.screen import Screen
from scarc.integrations.pydantic_ai import ScarcCapability
from scarc.rules.call import NO_RESULT, Call
from scarc.traces.flat import flat_form
from scarc.traces.formats.flat import call_of
from tests.integrations import hosts

RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint ask_us { block (deploy, env == "us") mode ask }
"""
BLOCKED = ("blocked", NO_RESULT)


def deploy(env: str) -> str:
    """Deploys."""
    return "done"


@pytest.fixture
def begun(monkeypatch):
    """For each `begin`: its id, and then the status and result of its first `finish`."""
    calls, unfinished, begin, finish = [], {}, Gate.begin, Attempt.finish

    def watched_begin(self, tool, args, context=None, run="", id=None):
        attempt = begin(self, tool, args, context, run, id)
        calls.append([id])
        unfinished[attempt] = calls[-1]
        return attempt

    def watched_finish(self, status, error="", result=NO_RESULT, **options):
        unfinished.pop(self, []).append((status, result))
        finish(self, status, error, result, **options)

    monkeypatch.setattr(Gate, "begin", watched_begin)
    monkeypatch.setattr(Attempt, "finish", watched_finish)
    return calls


@pytest.fixture
def gate():
    return Gate.from_source(RULES)


@pytest.fixture
def bundle(project):
    (project / "scars").mkdir()
    (project / "scars" / "rules.scar").write_text(RULES)
    keygen()
    sign()
    return project / "scars.bundle"


@pytest.mark.parametrize("host", hosts.HOSTS)
@pytest.mark.parametrize("env", ["dev", "prod"])
def test_frameworks(host, env, begun):
    gate, records = hosts.recording_gate(RULES)
    host(gate, deploy, {"env": env}, True)
    [[id, ending]], [record] = begun, records
    result = {"result": "done"} if host is hosts.mcp_host else "done"
    assert ending == (("ok", result) if env == "dev" else BLOCKED)
    assert id in ("c1", "deploy0") or id.partition("-")[0].isdecimal()
    assert record["id"] == id
    assert "result" not in record


def test_guard_and_check(begun):
    gate, records = hosts.recording_gate(RULES)
    gate.guard(deploy)("dev")
    with pytest.raises(Blocked):
        gate.guard(deploy)("prod")
    gate.check("deploy", {"env": "dev"}, None, "r1")
    assert begun == [[None, ("ok", "done")], [None, BLOCKED]]
    assert records[-1]["run"] == "r1"


def test_approved_in_openai_agents(gate, begun):
    model = hosts.scripted_model(("deploy", {"env": "us"}))
    agent = agents.Agent("a", model=model, tools=[agents.function_tool(deploy)])
    openai_agents.protect(agent, gate)
    paused = agents.Runner.run_sync(agent, "go", run_config=hosts.UNTRACED)
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    agents.Runner.run_sync(agent, state, run_config=hosts.UNTRACED)
    assert begun == [["deploy0", ("ok", "done")]]


def test_approved_in_langchain(gate, begun):
    model, config = hosts.chat_model("deploy", {"env": "us"}), {"configurable": {"thread_id": "t"}}
    middleware = [ScarcMiddleware(gate)]
    agent = create_agent(model, [deploy], middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": ["go"]}, config)
    agent.invoke(Command(resume={"type": "approve"}), config)
    assert begun == [["c1", BLOCKED], ["c1", ("ok", "done")]]


def test_approved_in_pydantic_ai(gate, begun):
    agent = pydantic_ai.Agent(
        hosts.function_model("deploy", {"env": "us"}),
        tools=[deploy],
        capabilities=[ScarcCapability(gate)],
        output_type=[str, pydantic_ai.DeferredToolRequests],
    )
    history = agent.run_sync("go").all_messages()
    approval = pydantic_ai.DeferredToolResults(approvals={"c1": True})
    agent.run_sync(message_history=history, deferred_tool_results=approval)
    assert begun == [["c1", BLOCKED], ["c1", ("ok", "done")]]


def test_approved_in_an_mcp_server(gate, begun):
    server = mcp.protect(MCPServer("s", log_level=None), gate)
    server.add_tool(deploy)

    async def accept(context, params):
        return ElicitResult(action="accept", content={})

    async def call():
        async with Client(server, elicitation_callback=accept) as client:
            await client.call_tool("deploy", {"env": "us"})

    asyncio.run(call())
    assert [ending for _, ending in begun] == [BLOCKED, ("ok", {"result": "done"})]


@pytest.mark.parametrize(
    ("result", "ending"),
    [
        ({"content": [{"type": "text", "text": "done"}]}, ("ok", "done")),
        ({"content": [], "structuredContent": {}}, ("ok", {})),
        ({"resultType": "input_required"}, BLOCKED),
    ],
)
def test_proxy(bundle, begun, result, ending):
    async def list_tools(params):
        return {"tools": [{"name": "deploy", "inputSchema": {}}]}

    screen, call = Screen(Gate.load(bundle), bundle), {"name": "deploy"}
    request = written(id=7, method="tools/call", params=call)
    asyncio.run(screen.begin(request, Catalogue(), list_tools, "r")).finish(written(result=result))
    assert [(id[:2], end) for id, end in begun] == [("7-", ending)]


@pytest.mark.parametrize(
    ("env", "statuses"), [("dev", ["ok"]), ("prod", ["blocked"]), ("us", ["blocked", "ok"])]
)
def test_hooks(bundle, begun, monkeypatch, env, statuses):
    written = []
    monkeypatch.setattr(Hook, "_end", lambda *_: None)
    monkeypatch.setattr(Options, "write", lambda _, call: written.append(call))
    fields = {"tool_name": "deploy", "tool_input": {"env": env}, "tool_use_id": "t1"}
    events = [{"hook_event_name": "PreToolUse"}]
    if env != "prod":
        events.append({"hook_event_name": "PostToolUse", "tool_response": "done"})
    for event in events:
        data = json.dumps(fields | event).encode()
        Hook(HOOK_HOSTS["claude"])._respond(Event(data), Options(["--record", "calls.jsonl"]))
    assert [id for id, *_ in begun] == ["t1"]
    assert [bool(call.rules) for call in written] == [status == "blocked" for status in statuses]
    assert [(call.id, call.status, call.result) for call in written] == [
        ("t1", status, "done" if status == "ok" else NO_RESULT) for status in statuses
    ]


def test_the_flat_form_keeps_the_id():
    assert call_of(flat_form(Call("deploy", {}, "ok", id="t1", result="private"))) == Call(
        "deploy", {}, "ok", id="t1"
    )
