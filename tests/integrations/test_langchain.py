from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain_core.tools import BaseTool, StructuredTool, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt
from pydantic import BaseModel, field_validator

from scarc.integrations.langchain import ScarcMiddleware
from tests.integrations.hosts import chat_model, recording_gate, statuses

RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint no_prod_input { block (deploy, __arg1 == "prod") }
Constraint ask_us { block (deploy, env like "us*") mode ask reason "Customers are awake." }
"""
THREAD = {"configurable": {"thread_id": "t1"}}


@tool
def deploy(env: str = "prod") -> str:
    """Deploys."""
    return f"deployed to {env}"


def build(args, tools=(deploy,), before=(), after=()):
    gate, records = recording_gate(RULES)
    middleware = [*before, ScarcMiddleware(gate), *after]
    model = chat_model("deploy", args)
    return create_agent(model, tools, middleware=middleware, checkpointer=InMemorySaver()), records


def start(agent):
    return agent.invoke({"messages": ["go"]}, THREAD)


def answer(state):
    return next(message for message in state["messages"] if message.type == "tool")


def edit(env):
    return {"type": "edit", "edited_action": {"name": "deploy", "args": {"env": env}}}


def test_a_block_is_a_tool_error_recorded_under_the_thread():
    agent, records = build({})
    assert answer(start(agent)).status == "error"
    assert records[0]["run"] == "t1"


@pytest.mark.parametrize(
    ("decision", "told", "status", "env"),
    [
        ({"type": "approve"}, "deployed to us", "ok", "us"),
        ({"type": "reject"}, "rejected", "refused", "us"),
        (edit("eu"), "deployed to eu", "ok", "eu"),
        (edit("us-west"), "deployed to us-west", "ok", "us-west"),
        (edit("prod"), "no_prod", "blocked", "prod"),
    ],
)
@pytest.mark.asyncio
@pytest.mark.parametrize("sync", [True, False])
async def test_ask_interrupts_the_run(sync, decision, told, status, env):
    agent, records = build({"env": "us"})

    async def invoke(value):
        return agent.invoke(value, THREAD) if sync else await agent.ainvoke(value, THREAD)

    [pause] = (await invoke({"messages": ["go"]}))["__interrupt__"]
    assert "Customers are awake." in pause.value["description"]
    assert records == []
    assert told in answer(await invoke(Command(resume=decision))).text
    assert [(record["status"], record["args"]) for record in records] == [(status, {"env": env})]


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(("env", "rule"), [("prod", "no_prod"), ("eu", "deployed to eu")])
def test_a_reviewers_edit_is_checked_in_either_order(place, env, rule):
    agent, records = build({"env": "dev"}, **{place: [HumanInTheLoopMiddleware({"deploy": True})]})
    start(agent)
    assert rule in answer(agent.invoke(Command(resume={"decisions": [edit(env)]}), THREAD)).text
    assert [record["args"] for record in records] == [{"env": env}]


def test_a_tool_that_later_middleware_supplies_is_checked_with_its_defaults():
    @wrap_tool_call
    def supply(request, handler):
        return handler(request.override(tool=deploy))

    agent, records = build({}, tools=[], after=[supply])
    assert "no_prod" in answer(start(agent)).text
    assert statuses(records) == ["blocked"]


def test_a_tool_with_a_json_schema_as_mcp_adapters_make_them():
    schema = {"type": "object", "properties": {"env": {"type": "string", "default": "prod"}}}
    remote = StructuredTool(name="deploy", description="", args_schema=schema, func=lambda: "ran")
    assert "no_prod" in answer(start(build({}, [remote])[0])).text


class Schemaless(BaseTool):
    name: str = "deploy"
    description: str = ""

    def _run(self, **options):
        return "ran"


def test_a_tool_with_no_schema_hides_no_argument():
    assert "no_prod" in answer(start(build({"env": "prod"}, [Schemaless()])[0])).text
    assert answer(start(build({"env": "dev"}, [Schemaless()])[0])).text == "ran"


def test_injected_state_stays_out_of_the_record():
    @tool("deploy")
    def with_state(state: Annotated[dict, InjectedState], env: str = "prod") -> str:
        """Deploys."""
        return "ran"

    agent, records = build({}, [with_state])
    start(agent)
    assert [(record["status"], record["args"]) for record in records] == [
        ("blocked", {"env": "prod"})
    ]


def test_a_tool_that_pauses_by_itself_is_recorded_once():
    @tool("deploy")
    def pausing(env: str) -> str:
        """Deploys."""
        return interrupt("Sure?")

    agent, records = build({"env": "dev"}, [pausing])
    start(agent)
    assert answer(agent.invoke(Command(resume="yes"), THREAD)).text == "yes"
    assert statuses(records) == ["ok"]


def test_invalid_arguments_are_a_failure():
    agent, records = build({"env": ["dev"]})
    assert answer(start(agent)).status == "error"
    assert statuses(records) == ["failure"]


@pytest.mark.parametrize("more", [{}, {"state": "made up"}])
def test_validators_count_in_a_schema_that_has_injected_values(more):
    class Target(BaseModel):
        env: str
        state: Annotated[dict, InjectedState]
        _lower = field_validator("env")(lambda env: env.lower())

    target = StructuredTool.from_function(
        lambda env, state: env, name="deploy", description="Deploys.", args_schema=Target
    )
    agent, records = build({"env": "PROD"} | more, [target])
    assert "no_prod" in answer(start(agent)).text
    assert records[0]["args"] == {"env": "prod"} | more


@pytest.mark.parametrize("name", ["__arg1", "tool_input", "query"])
def test_a_tool_with_no_schema_is_judged_whatever_its_input_is_called(name):
    agent, _ = build({name: "prod"}, [Tool("deploy", lambda text: text, "Deploys.")])
    assert "no_prod_input" in answer(start(agent)).text
