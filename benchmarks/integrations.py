"""What each integration adds to a tool call."""

import asyncio
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

from pydantic import BaseModel

import scarc
from benchmarks.process import SCARC, measured, scratch_project
from benchmarks.report import ROOT, sizes, table

Tool: TypeAlias = Callable[..., Any]
Step: TypeAlias = Callable[[], Awaitable[object]]

RULE_COUNT = 1_000
RULES = "\n".join(
    [
        'Constraint no_drop { block (run_sql, sql(query).verb == "DROP", database == "prod") }',
        *(
            f'Constraint r{n} {{ block (run_sql, query contains "secret_{n} ") }}'
            for n in range(RULE_COUNT - 1)
        ),
    ]
)
ARGS = {"query": "select name, total from orders where id = 7"}
SCHEMA = {"type": "object", "properties": {"query": {}, "database": {"default": "prod"}}}
CALLS = 10  # in one turn of a model, so that a run's own cost does not drown the difference


async def run_sql(query: str, database: str = "prod") -> str:
    """Runs nothing."""
    return "done"


class Passenger(BaseModel):
    name: str
    born: str
    bags: int = 0


class Flight(BaseModel):
    number: str
    date: str


async def book(user: str, flights: list[Flight], passengers: list[Passenger]) -> dict[str, str]:
    """Books nothing."""
    return {"reservation": "ZFA04Y", "status": "confirmed"}


BOOKING = {
    "user": "mia_li_3668",
    "flights": [{"number": f"HAT13{n}", "date": "2024-05-20"} for n in range(2)],
    "passengers": [{"name": name, "born": "1990-04-05"} for name in ("Mia Li", "Noah Li")],
}
BOOKING_RULE = "Constraint few_bags { block (book, passengers.bags > 3) }"


def langchain(gate: scarc.Gate | None, tool: Tool, args: dict[str, Any]) -> Step:
    from langchain_core.messages import AIMessage
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    from scarc.integrations.langchain import tool_node

    node = tool_node([tool], gate) if gate else ToolNode([tool])
    graph: Any = StateGraph(MessagesState).add_node(node).add_edge(START, "tools").compile()
    calls = [{"name": tool.__name__, "args": args, "id": str(n)} for n in range(CALLS)]
    return lambda: graph.ainvoke({"messages": [AIMessage("", tool_calls=calls)]})


def openai_agents(gate: scarc.Gate | None, tool: Tool, args: dict[str, Any]) -> Step:
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from scarc.integrations.openai_agents import protect

    agent: Agent[None] = Agent("a", tools=[function_tool(tool)])
    if gate:
        protect(agent, gate)
    calls = [function_call(tool.__name__, args, call_id=str(n)) for n in range(CALLS)]

    def run() -> Awaitable[object]:
        model = ScriptedModel([calls, [assistant_message("done")]])
        return Runner.run(agent, "go", run_config=RunConfig(model=model, tracing_disabled=True))

    return run


def pydantic_ai(gate: scarc.Gate | None, tool: Tool, args: dict[str, Any]) -> Step:
    from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from scarc.integrations.pydantic_ai import ScarcCapability

    async def script(messages: list[ModelMessage], info: object) -> ModelResponse:
        calls = [ToolCallPart(tool.__name__, args) for _ in range(CALLS)]
        return ModelResponse(calls if len(messages) == 1 else [TextPart("done")])

    capabilities = [ScarcCapability(gate)] if gate else []
    agent = Agent(FunctionModel(script), tools=[tool], capabilities=capabilities)
    return lambda: agent.run("go")


def mcp_server(gate: scarc.Gate | None, tool: Tool, args: dict[str, Any]) -> Step:
    from mcp import Client
    from mcp.server import MCPServer

    from scarc.integrations.mcp import protect

    server: MCPServer[None] = MCPServer("s", log_level=None)
    server.add_tool(tool)

    async def run() -> None:
        async with Client(server) as client:
            for _ in range(CALLS):
                await client.call_tool(tool.__name__, args)

    if gate:
        protect(server, gate)
    return run


async def cpu_per_call(steps: list[Step]) -> list[float]:
    """The steps take turns, so that a change in the machine's load falls on all alike."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(sizes(60, 3)):
        for step, taken in zip(steps, times, strict=True):
            start = time.process_time()
            await step()
            taken.append((time.process_time() - start) / CALLS)
    return list(map(median, times))


def frameworks(folder: Path) -> None:
    rules = f"{RULES}\n{BOOKING_RULE}"
    recording = scarc.Gate.from_source(rules, record=folder / "frameworks.jsonl")
    gates = [None, scarc.Gate.from_source(rules), recording]

    def added(host: Callable[..., Step], tool: Tool, args: dict[str, Any]) -> list[str]:
        return _added(asyncio.run(cpu_per_call([host(gate, tool, args) for gate in gates])))

    hosts = {
        "LangChain": langchain,
        "OpenAI Agents": openai_agents,
        "Pydantic AI": pydantic_ai,
        "MCP server": mcp_server,
    }
    table(
        "Frameworks",
        "Median CPU microseconds for an allowed call by a scripted model, under "
        f"{RULE_COUNT:,} rules for its tool. The nested call has one rule, and Pydantic models "
        "as arguments.",
        ["Host", "Without scarc", "Gate adds", "With recording", "Nested, recording"],
        [
            [name, *added(host, run_sql, ARGS), added(host, book, BOOKING)[-1]]
            for name, host in hosts.items()
        ],
    )


def _added(seconds: list[float]) -> list[str]:
    bare, *others = seconds
    return [f"{value * 1e6:,.0f}" for value in (bare, *(other - bare for other in others))]


def answer(request: bytes) -> bytes:
    """All of the server that is behind the proxy: one that costs nearly nothing itself."""
    message = json.loads(request)
    listed = {"tools": [{"name": "run_sql", "inputSchema": SCHEMA}]}
    result = listed if message["method"] == "tools/list" else {"content": []}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode() + b"\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = answer(self.rfile.read(int(self.headers["content-length"])))
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
        self.wfile.write(head % len(body) + body)


def serve(transport: str) -> None:
    if transport == "http":
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        print(f"Listening on http://127.0.0.1:{server.server_port}/", file=sys.stderr)
        server.serve_forever()
    for line in sys.stdin.buffer:
        os.write(1, answer(line))


@contextmanager
def started(command: list[str]) -> Iterator[Any]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=ROOT) as process:
        try:
            yield process
        finally:
            process.terminate()


def by_stdio(process: Any) -> Callable[[bytes], bytes]:
    def call(request: bytes) -> bytes:
        os.write(process.stdin.fileno(), request)
        return bytes(process.stdout.readline())

    return call


def by_http(url: str) -> Callable[[bytes], bytes]:
    connection = http.client.HTTPConnection(url.split("/")[2])

    def call(request: bytes) -> bytes:
        connection.request("POST", "/", request, {"content-type": "application/json"})
        return connection.getresponse().read()

    return call


def url_of(process: Any) -> str:
    return str(process.stderr.readline().split()[-1].decode())


def client_of(proxy: Any) -> Callable[[bytes], bytes]:
    return by_http(url_of(proxy)) if "--listen" in proxy.args else by_stdio(proxy)


def call_line(number: int) -> bytes:
    params = {"name": "run_sql", "arguments": ARGS}
    return (
        json.dumps(
            {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        ).encode()
        + b"\n"
    )


def round_trip(call: Callable[[bytes], bytes]) -> float:
    times = []
    for number in range(sizes(2_000, 300)):
        line = call_line(number)
        start = time.perf_counter()
        reply = call(line)
        times.append(time.perf_counter() - start)
        assert json.loads(reply)["result"] == {"content": []}
    return median(times)


def seconds_to_start(*command: str) -> float:
    """Of a proxy that answers one call and exits."""
    runs = [measured(*command, given=call_line(0).decode()) for _ in range(sizes(5, 1))]
    assert all(json.loads(run.output)["result"] == {"content": []} for run in runs)
    return median(run.seconds for run in runs)


def proxy(folder: Path) -> None:
    source, bundle, trust = folder / "rules.scar", folder / "scars.bundle", folder / "trust"
    source.write_text(RULES)
    scarc.sign([source], scarc.keygen(folder / "key", trust=trust), bundle, trust=trust)
    server = [sys.executable, "-m", "benchmarks.integrations", "--serve"]
    plain = [SCARC, "proxy", f"--bundle={bundle}", f"--trust={trust}"]
    proxies = [plain, [*plain, f"--record={folder / 'proxy.jsonl'}"]]
    with ExitStack() as running:

        def start(*command: str) -> Any:
            return running.enter_context(started(list(command)))

        url = url_of(start(*server, "http"))
        endings = {
            "stdio to stdio": ["--", *server, "stdio"],
            "stdio to HTTP": ["--url", url],
            "HTTP to HTTP": ["--url", url, "--listen", "0"],
        }
        start_up = seconds_to_start(*plain, "--url", url)
        routes = {
            name: [by_http(url) if url in ending else by_stdio(start(*server, "stdio"))]
            + [client_of(start(*one, *ending)) for one in proxies]
            for name, ending in endings.items()
        }
        table(
            "The MCP proxy",
            "Median microseconds for a round trip to an idle server, under the same rules. "
            f"Starting, answering one call and exiting takes {start_up:.2f} s.",
            ["Client to server", "Direct", "Proxy adds", "With recording"],
            [[name, *_added(list(map(round_trip, calls)))] for name, calls in routes.items()],
        )


def main() -> None:
    if "--serve" in sys.argv:
        return serve(sys.argv[-1])
    with scratch_project() as folder:
        frameworks(folder)
        proxy(folder)


if __name__ == "__main__":
    main()
