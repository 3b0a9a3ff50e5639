"""A server with one of everything. With `http`, it prints its port and wants a token."""

import os
import socket
import sys
from typing import Annotated

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

server = MCPServer("fixture", log_level="ERROR")
events = []


@server.tool()
def deploy(env: str = "prod") -> str:
    if env == "broken":
        raise ToolError("no such cluster")
    events.append(f"deploy {env}")
    return f"deployed to {env}"


@server.tool()
def echo(
    text: str, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})] = ""
) -> str:
    return text


@server.tool()
async def wait(ctx: Context) -> str:
    try:
        await ctx.report_progress(1, 2, "waiting")
        await anyio.sleep_forever()
    finally:
        events.append("cancelled")


@server.tool()
def die() -> str:
    os._exit(3)


@server.resource("fixture://events")
def happened() -> str:
    return ",".join(events)


@server.resource("fixture://environment")
def environment() -> str:
    return os.environ.get("FIXTURE_SETTING", "")


@server.prompt()
def greet(name: str) -> str:
    return f"Hello, {name}"


def serve_http():
    from starlette.responses import RedirectResponse, Response

    streams = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope.get("path") == "/moved":
            return await RedirectResponse("/mcp")(scope, receive, send)
        if scope["type"] == "http" and (b"authorization", b"Bearer sesame") not in scope["headers"]:
            return await Response("who?", 401, {"www-authenticate": "Bearer"})(scope, receive, send)
        await streams(scope, receive, send)

    serve(app)


def serve(app):
    import uvicorn

    listening = socket.create_server(("127.0.0.1", 0))
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Listening on http://127.0.0.1:{listening.getsockname()[1]}/mcp", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1)).run(
        [listening]
    )


if __name__ == "__main__":
    serve_http() if "http" in sys.argv else server.run()
