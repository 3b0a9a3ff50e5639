"""The server behind the proxy, over the SDK's transports: a program, or a URL."""

import os
import shutil
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TypeAlias

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import PROTOCOL_VERSION_META_KEY, JSONRPCMessage, JSONRPCResponse

from scarc.errors import InputError
from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.catalogue import Catalogue, Params, envelope
from scarc.integrations.proxy.relay import Incoming, Send
from scarc.rules.values import Json

Connect: TypeAlias = Callable[[Catalogue], AbstractAsyncContextManager[tuple[Incoming, Send]]]

# Once one side has gone, the relay learns of it from that side's reader.
CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError)


def program(command: Sequence[str]) -> Connect:
    if not shutil.which(command[0]):
        raise InputError(f"cannot run {command[0]}: there is no such program")
    # The client has already chosen this environment for the server.
    server = StdioServerParameters(command=command[0], args=[*command[1:]], env=dict(os.environ))

    @asynccontextmanager
    async def connect(catalogue: Catalogue) -> AsyncIterator[tuple[Incoming, Send]]:
        async with stdio_client(server) as (incoming, outgoing):

            async def send(message: JSONRPCMessage) -> None:
                with suppress(*CLOSED):
                    await outgoing.send(SessionMessage(message))

            yield incoming, send

    return connect


def remote(url: str, headers: Mapping[str, str]) -> Connect:
    @asynccontextmanager
    async def connect(catalogue: Catalogue) -> AsyncIterator[tuple[Incoming, Send]]:
        version = ""

        async def read() -> AsyncIterator[SessionMessage | Exception]:
            nonlocal version
            async for item in incoming:
                message = getattr(item, "message", None)
                if isinstance(message, JSONRPCResponse) and "serverInfo" in message.result:
                    version = str(message.result.get("protocolVersion", version))
                yield item

        async def send(message: JSONRPCMessage) -> None:
            method, params = getattr(message, "method", ""), getattr(message, "params", None) or {}
            routing = routing_headers(method, params, catalogue)
            if version and method != "initialize":
                routing.setdefault(inbound.MCP_PROTOCOL_VERSION_HEADER, version)
            with suppress(*CLOSED):
                await outgoing.send(SessionMessage(message, ClientMessageMetadata(headers=routing)))

        async with (
            http_client(headers) as client,
            streamable_http_client(
                url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
            ) as (incoming, outgoing),
        ):
            client.event_hooks["response"].append(_explain_refusal)
            yield read(), send

    return connect


async def _explain_refusal(response: httpx2.Response) -> None:
    """The SDK tells the client only that there was an error."""
    if response.status_code in (401, 403):
        log.warning(
            "The server answered %d. Give it credentials with --header.", response.status_code
        )


def http_client(headers: Mapping[str, str]) -> httpx2.AsyncClient:
    """How long a tool may take, and how many may run, is for the client to say."""
    return httpx2.AsyncClient(
        headers=dict(headers),
        timeout=httpx2.Timeout(None, connect=30),
        limits=httpx2.Limits(max_connections=None),
    )


def routing_headers(method: str, params: Params, catalogue: Catalogue) -> dict[str, str]:
    """Since protocol 2026-07-28, parts of a request are repeated in its HTTP headers."""
    version = envelope(params).get(PROTOCOL_VERSION_META_KEY)
    if not isinstance(version, str):
        return {}
    headers = {
        inbound.MCP_PROTOCOL_VERSION_HEADER: inbound.encode_header_value(version),
        inbound.MCP_METHOD_HEADER: inbound.encode_header_value(method),
    }
    name: Json = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
    if isinstance(name, str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    if method == "tools/call" and isinstance(args := params.get("arguments"), dict):
        headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(catalogue.known(name)), args)
    return headers
