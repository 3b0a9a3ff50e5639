import asyncio
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from scarc import InputError, ScarcError
from scarc.cohort import McpServer
from scarc.cohort.tools import execute, opened
from tests.cohort.stand_ins import call

SERVER = """
import os, sys, anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("lab")

@server.tool()
async def weigh(sample: str) -> str:
    "Weighs a sample."
    if sample == "lead":
        raise ToolError("too heavy")
    if sample == "fog":
        await anyio.sleep(60)
    if sample == "antimatter":
        os._exit(1)
    return os.environ.get("SCALES_TOKEN", "3 g")

server.run(*sys.argv[1:2], **({"host": "127.0.0.1", "port": int(sys.argv[2])} if sys.argv[1:] else {}))
"""


def test_functions_get_the_types_that_they_ask_for():
    database = sqlite3.connect(":memory:")

    def suffix(path: Path):
        return {"suffix": path.suffix, "one": database.execute("select 1").fetchone()[0]}

    async def nap(seconds: float):
        await asyncio.sleep(seconds)

    def leave():
        sys.exit(3)

    with opened([suffix, nap, leave], 9) as tools:
        assert execute(tools["suffix"], {"path": "a.é"}, 9) == ("ok", '{"suffix": ".é", "one": 1}')
        assert execute(tools["nap"], {"seconds": 60}, 0.05)[0] == "unknown"
        assert execute(tools["nap"], {"seconds": 0}, 9) == ("ok", "null")
        assert execute(tools["leave"], {}, 9) == ("failure", "SystemExit: 3")
    database.close()


def test_functions_that_cannot_be_tools():
    def query(database: sqlite3.Connection): ...
    def add(*numbers: int): ...
    def idle(): ...

    for tools, message in [
        ([query], "no JSON Schema"),
        ([add], "by name"),
        ([idle, idle], "two tools"),
    ]:
        with pytest.raises(InputError, match=message), opened(tools, 9):
            pass


def test_a_key_given_to_an_mcp_server_is_masked(cohort):
    server = McpServer([sys.executable, "-c", SERVER], env={"SCALES_TOKEN": "not-a-real-key"})
    result = cohort(call("weigh", sample="salt"), tools=[server]).run()
    assert result.rounds[0].output == "[API key]"
    assert "not-a-real-key" not in result.trace.with_name("journal.jsonl").read_text()


def test_a_real_mcp_server(cohort):
    server = McpServer([sys.executable, "-c", SERVER])
    lines = [
        call("weigh", sample=sample) for sample in ("salt", 1, "lead", "fog", "tin", "antimatter")
    ]
    rounds = []
    with pytest.raises(ScarcError, match="closed the connection"):
        cohort(*lines, tools=[server], timeout=3).run(on_round=rounds.append)
    assert [played.outcome for played in rounds] == ["ok", "invalid", "failure", "unknown", "ok"]
    assert rounds[0].output == "3 g" and "too heavy" in rounds[2].output


@pytest.mark.parametrize("command", [["./absent"], [sys.executable, "-c", "pass"]])
def test_a_server_that_does_not_start(command):
    with (
        pytest.raises(InputError, match="cannot use the MCP server"),
        opened([McpServer(command)], 9),
    ):
        pass


def test_a_server_over_http_that_goes_away(cohort):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", SERVER, "streamable-http", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        rounds = []

        def end_the_server(played):
            rounds.append(played.outcome)
            process.kill()
            process.wait()

        try:
            assert any("running on" in line for line in process.stderr)
            server = McpServer(url=f"http://127.0.0.1:{port}/mcp")
            with pytest.raises(ScarcError, match="the MCP server"):
                cohort(call("weigh", sample="tin"), rounds=3, tools=[server]).run(0, end_the_server)
        finally:
            process.kill()
    assert rounds == ["ok"]
