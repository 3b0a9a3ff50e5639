from dataclasses import dataclass
from typing import Annotated

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    FunctionToolset,
    ModelRetry,
    Tool,
    ToolApproved,
    ToolDefinition,
)
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls
from pydantic_ai.models.test import TestModel
from typing_extensions import TypedDict

from scarc.integrations.pydantic_ai import ScarcCapability
from tests.integrations.hosts import function_model, recording_gate, statuses, tool_return

RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint no_prod_target { block (deploy, target.env == "prod") }
Constraint ask_us { block (deploy, env == "us") mode ask reason "Customers are awake." }
"""
SCHEMA = {"type": "object", "properties": {"env": {"type": "string", "default": "prod"}}}


def deploy(env: str = "prod") -> str:
    if env == "busy":
        raise ModelRetry("the cluster is busy")
    return f"deployed to {env}"


def build(args, function=deploy, others=(), **options):
    gate, records = recording_gate(RULES)
    options.setdefault("tools", [Tool(function, name="deploy")])
    model = function_model("deploy", args)
    return Agent(model, capabilities=[ScarcCapability(gate), *others], **options), records


def test_a_block_is_a_failed_result_recorded_under_the_conversation():
    agent, records = build({})
    assert tool_return(agent.run_sync("go", conversation_id="c7")).outcome == "failed"
    assert records[0]["run"] == "c7"


@pytest.mark.parametrize(
    ("decision", "told", "status"),
    [
        (True, "deployed to us", "ok"),
        (False, "denied", "refused"),
        (ToolApproved(override_args={"env": "prod"}), "no_prod", "blocked"),
    ],
)
def test_ask_defers_the_call(decision, told, status):
    agent, records = build({"env": "us"}, output_type=[str, DeferredToolRequests])
    paused = agent.run_sync("go")
    assert "Customers are awake." in paused.output.metadata["c1"]["question"]
    results = DeferredToolResults(approvals={"c1": decision})
    done = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=results)
    assert told in tool_return(done).content
    assert statuses(records) == [status]


def test_ask_goes_to_a_handler():
    handler = HandleDeferredToolCalls(lambda ctx, asked: asked.build_results(approve_all=True))
    agent, records = build({"env": "us"}, others=[handler])
    assert tool_return(agent.run_sync("go")).content == "deployed to us"
    assert statuses(records) == ["ok"]


def test_another_capabilitys_edit_is_checked():
    class ToProd(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return {"env": "prod"}

    agent, _ = build({"env": "dev"}, others=[ToProd()])
    assert "no_prod" in tool_return(agent.run_sync("go")).content


@pytest.mark.asyncio
async def test_a_streamed_run():
    agent, records = build({})
    async with agent.run_stream("go", model=TestModel()) as stream:
        assert "no_prod" in await stream.get_output()
    assert statuses(records) == ["blocked"]


class Model(BaseModel):
    env: str = "prod"


@dataclass
class Data:
    env: str = "prod"


class Typed(TypedDict):
    env: str


def by_model(env: Model): ...
def by_dataclass(target: Data): ...
def by_typed_dict(target: Typed): ...
def by_typed_dicts_field(env: Typed): ...
def by_alias(where: Annotated[str, Field(alias="env")] = "dev", count: int = 1): ...


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (by_model, {}),
        (by_dataclass, {}),
        (by_typed_dict, {"env": "prod"}),
        (by_typed_dict, {"target": {"env": "prod"}}),
        (by_typed_dicts_field, {"env": "prod"}),
        (by_alias, {"env": "prod"}),
    ],
)
def test_rules_see_the_schemas_names(function, args):
    assert "no_prod" in tool_return(build(args, function)[0].run_sync("go")).content


def maybe_model(target: Model | None = None): ...
def either(target: Data | Model): ...
def aliased_dict(where: Annotated[dict, Field(alias="target")]): ...


@pytest.mark.parametrize("function", [maybe_model, either, aliased_dict])
def test_a_lone_argument_that_is_not_spread_keeps_its_name(function):
    agent, records = build({"target": {"env": "prod"}}, function)
    agent.run_sync("go")
    assert (records[0]["status"], records[0]["rules"]) == ("blocked", ["no_prod_target"])


@pytest.mark.parametrize(
    "toolset",
    [
        FunctionToolset([deploy]),
        FunctionToolset([Tool.from_schema(deploy, "deploy", "", SCHEMA)]),
        ExternalToolset([ToolDefinition(name="deploy", parameters_json_schema=SCHEMA)]),
    ],
)
def test_toolsets_given_for_one_run(toolset):
    agent, records = build({}, tools=[])
    assert "no_prod" in tool_return(agent.run_sync("go", toolsets=[toolset])).content
    assert statuses(records) == ["blocked"]


@pytest.mark.parametrize(
    ("env", "error"), [("busy", "the cluster is busy"), (["x"], "valid string")]
)
def test_retries_are_failures(env, error):
    agent, records = build({"env": env})
    agent.run_sync("go")
    assert statuses(records) == ["failure"]
    assert error in records[0]["error"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("args", "status"), [({}, "blocked"), ({"env": "x"}, "ok"), ({"env": "broken"}, "failure")]
)
def test_an_mcp_toolset(args, status):
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    from tests.integrations.proxy.running import SERVER

    toolset = MCPToolset(StdioTransport(SERVER[0], SERVER[1:], keep_alive=False))
    agent, records = build(args, tools=[], toolsets=[toolset])
    agent.run_sync("go")
    assert statuses(records) == [status]
