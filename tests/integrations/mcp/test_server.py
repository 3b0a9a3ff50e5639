import pytest
from mcp import Client, types
from mcp.server import MCPServer, Server
from pydantic import BaseModel

from scarc.integrations.mcp import protect
from tests.integrations.hosts import recording_gate, statuses

RULES = """
Constraint no_prod { block (deploy, env == "prod") }
Constraint ask_us { block (deploy, env == "us") mode ask reason "Customers are awake." }
Constraint no_etc { block (remove, path(paths) under "/etc") }
"""
pytestmark = pytest.mark.asyncio


def build():
    gate, records = recording_gate(RULES)
    server = protect(MCPServer("s", log_level=None), gate)

    @server.tool()
    def deploy(env: str = "prod") -> str:
        return f"deployed to {env}"

    @server.tool()
    def remove(paths: list[str]) -> str:
        return "removed nothing"

    return server, records


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_list_sent_as_json_text_is_judged_as_the_list_that_the_tool_gets(mode):
    async with Client(build()[0], mode=mode) as client:
        result = await client.call_tool("remove", {"paths": '["a", "/etc/passwd"]'})
    assert result.is_error
    assert "no_etc" in result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("action", "told", "status"),
    [
        ("accept", "deployed to us", "ok"),
        ("decline", "not approved", "refused"),
        ("cancel", "not approved", "blocked"),
    ],
)
async def test_ask_is_an_elicitation(mode, action, told, status):
    server, records = build()
    asked = []

    async def person(context, params):
        asked.append(params.message)
        return types.ElicitResult(action=action)

    async with Client(server, mode=mode, elicitation_callback=person) as client:
        for _ in range(2):
            assert told in (await client.call_tool("deploy", {"env": "us"})).content[0].text
    assert len(asked) == 2
    assert "Customers are awake." in asked[0] and '"us"' in asked[0]
    assert statuses(records) == [status] * 2


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_low_level_server_is_asked_for_each_page_of_its_schemas(mode):
    schema = {"type": "object", "properties": {"env": {"default": "prod"}}}

    async def list_tools(ctx, params):
        if not params or params.cursor is None:
            return types.ListToolsResult(tools=[], next_cursor="")
        return types.ListToolsResult(tools=[types.Tool(name="deploy", input_schema=schema)])

    async def call_tool(ctx, params):
        return types.CallToolResult(content=[])

    gate, records = recording_gate(RULES)
    server = protect(Server("s", on_list_tools=list_tools, on_call_tool=call_tool), gate)
    async with Client(server, mode=mode) as client:
        assert "no_prod" in (await client.call_tool("deploy")).content[0].text
        await client.list_tools()
        schema["properties"]["env"]["default"] = "dev"
        assert not (await client.call_tool("deploy")).is_error
    assert statuses(records) == ["blocked", "ok"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_connection_is_a_run(mode):
    server, records = build()
    async with Client(server, mode=mode) as one, Client(server, mode=mode) as other:
        for client in (one, other, one, other):
            await client.call_tool("deploy")
        await one.call_tool("deploy", meta={"scarc/run": "mine"})
    runs = [record["run"] for record in records]
    assert runs[:2] == runs[2:4] and len(set(runs)) == 3


async def test_another_kind_of_server_is_refused():
    with pytest.raises(TypeError, match="MCPServer or Server"):
        protect(object(), recording_gate(RULES)[0])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("extra", ["ignore", "forbid"])
async def test_a_warning_comes_with_the_result_and_keeps_to_its_schema(mode, extra):
    class Report(BaseModel, extra=extra):
        done: bool

    gate, records = recording_gate('Constraint slow { block (deploy) mode warn reason "Slow." }')
    server = protect(MCPServer("s", log_level=None), gate)

    @server.tool()
    def deploy() -> Report:
        return Report(done=True)

    async with Client(server, mode=mode) as client:
        result = await client.call_tool("deploy")
    assert "done" in result.content[0].text and "Slow." in result.content[1].text
    assert ("Slow." in str(result.structured_content)) == (extra == "ignore")
    assert statuses(records) == ["ok"]
