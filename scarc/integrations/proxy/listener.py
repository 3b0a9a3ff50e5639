"""The proxy as a streamable HTTP endpoint in front of another.

Each request is passed on with its headers, so sessions, resumption and authorization stay between
the client and the server.
"""

import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import httpx2
import uvicorn
from mcp import MCPError
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from mcp.types import (
    INVALID_REQUEST,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    jsonrpc_message_adapter,
)
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scarc.errors import InputError
from scarc.gate.attempt import Attempt
from scarc.integrations.checkpoint import log, turn_away
from scarc.integrations.mcp.approval import Approvals, without_approval
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.results import run_name
from scarc.integrations.proxy.exchange import Exchange, Refusal, as_response
from scarc.integrations.proxy.screen import NO_BATCHES, Screen, reply_with
from scarc.integrations.proxy.upstream import http_client
from scarc.rules.limits import MAX_ARGUMENT_BYTES

Call = JSONRPCRequest | JSONRPCNotification

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_MAX_CATALOGUES = 1_000


def serve_http(
    screen: Screen,
    url: str,
    headers: Mapping[str, str],
    address: tuple[str, int],
    names: Sequence[str] = (),
) -> None:
    """Serves at the path of `url` until a signal. `names` are further names of this host."""
    host, port = address
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if ":" in host else host
    listener = _Listener(screen, httpx2.URL(url), headers, [*_LOOPBACK, shown, *names])
    config = uvicorn.Config(
        RequestBodyLimitMiddleware(listener, MAX_ARGUMENT_BYTES),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=1,
    )
    log.info("Listening on http://%s:%d%s", shown, listening.getsockname()[1], listener.url.path)
    if host in ("0.0.0.0", "::") and not names:
        log.warning("Other machines are turned away until --allow-host gives the name they use.")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listening])


class _Listener:
    def __init__(
        self, screen: Screen, url: httpx2.URL, headers: Mapping[str, str], names: Sequence[str]
    ) -> None:
        self.url = url
        self._screen = screen
        self._headers = headers
        self._client = http_client({})
        self._approvals = Approvals()
        self._running: dict[tuple[str, str], Attempt] = {}  # by session and request id
        self._security = _security(names)
        # A server may show each user and session other tools.
        self._catalogue_for = lru_cache(_MAX_CATALOGUES)(lambda *caller: Catalogue())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = await self._answer(request)
        except Refusal as refusal:
            response = refusal.response
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> ASGIApp:
        if refusal := await self._security.validate_request(request, request.method == "POST"):
            return refusal
        if request.scope["path"].rstrip("/") != self.url.path.rstrip("/"):
            return PlainTextResponse(f"The MCP endpoint is {self.url.path}", 404)
        if request.method not in ("POST", "GET", "DELETE", "OPTIONS"):
            return PlainTextResponse("Method not allowed", 405)
        session = request.headers.get("mcp-session-id", "")
        catalogue = self._catalogue_for(session, request.headers.get("authorization"))
        exchange = Exchange(self._client, self.url, request, self._headers, catalogue)
        if request.method != "POST":
            return exchange.forward(None)
        message = _message(await request.body())
        if isinstance(message, Call) and message.method == "tools/call":
            return await self._screen_call(message, exchange, session)
        if isinstance(message, Call) and message.method == "notifications/cancelled":
            # The server answers a cancelled call with an error, which is no fault of the call.
            cancelled = repr((message.params or {}).get("requestId"))
            if session and (running := self._running.get((session, cancelled))):
                running.finish("unknown")
        return exchange.forward(message)

    async def _screen_call(self, message: Call, exchange: Exchange, session: str) -> ASGIApp:
        call, request_id = message.params or {}, getattr(message, "id", None)
        run = run_name(session)
        try:
            attempt = await self._screen.begin(
                call, exchange.catalogue, exchange.list_tools, run, request_id
            )
        except MCPError as error:
            return as_response(reply_with(request_id, error), 400 if request_id is None else 200)
        if attempt.verdict.blocked:
            if request_id is None:
                turn_away(attempt)
                return Response(status_code=202)
            answer = await self._approvals.appeal(attempt, call, None)
            if answer is not None:
                return as_response(reply_with(request_id, answer))
            message.params = without_approval(call)
        return self._tracked(
            exchange.forward(message, attempt), (session, repr(request_id)), attempt
        )

    def _tracked(self, respond: ASGIApp, key: tuple[str, str], attempt: Attempt) -> ASGIApp:
        async def tracked(scope: Scope, receive: Receive, send: Send) -> None:
            self._running[key] = attempt
            try:
                await respond(scope, receive, send)
            finally:
                self._running.pop(key, None)

        return tracked


def _security(names: Sequence[str]) -> TransportSecurityMiddleware:
    """Without these checks, any web page could reach the tools through its visitor's browser."""
    hosts = [host for name in names for host in (name, f"{name}:*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    return TransportSecurityMiddleware(
        TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    )


def _message(body: bytes) -> JSONRPCMessage:
    try:
        return jsonrpc_message_adapter.validate_json(body, by_name=False)
    except ValueError:
        error = MCPError(INVALID_REQUEST, "The body is not a JSON-RPC message.")
        batch = body.lstrip().startswith(b"[")
        raise Refusal(as_response(reply_with(None, NO_BATCHES if batch else error), 400)) from None
