"""The proxy as a streamable HTTP endpoint in front of another.

Each request is passed on with its headers, so sessions, resumption and authorization stay between
the client and the server.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache

import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scarc.integrations.checkpoint import log, turn_away
from scarc.integrations.listening import (
    EarlyResponse,
    OwnNames,
    body_of,
    host_in_url,
    serve_until_signal,
)
from scarc.integrations.mcp.approval import Approvals, without_approval
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.http_runs import HttpRuns, credentials
from scarc.integrations.mcp.protocol import SESSION_HEADER, RpcError
from scarc.integrations.proxy import issued
from scarc.integrations.proxy.exchange import Exchange, OpenCalls, as_response
from scarc.integrations.proxy.http import http_client
from scarc.integrations.proxy.messages import BadMessage, Message, from_client, reply_with
from scarc.integrations.proxy.screen import Screen

_MAX_CATALOGUES = 1_000


def serve_http(
    screen: Screen,
    url: str,
    headers: Mapping[str, str],
    address: tuple[str, int],
    names: Sequence[str] = (),
) -> None:
    """Serves at the path of `url` until a signal. `names` are further names of this host."""
    host = address[0]
    listener = _Listener(screen, httpx2.URL(url), headers, [host_in_url(host), *names])
    if host in ("0.0.0.0", "::") and not names:
        log.warning("Other machines are turned away until --allow-host gives the name they use.")
    with closing(listener.open_calls):
        serve_until_signal(listener, address, listener.url.path)


class _Listener:
    def __init__(
        self, screen: Screen, url: httpx2.URL, headers: Mapping[str, str], names: Sequence[str]
    ) -> None:
        self.url = url
        self._screen = screen
        self._headers = headers
        self._client = http_client({}, tls=url.scheme == "https")
        self._approvals = Approvals()
        self._runs = HttpRuns(screen.gate)
        self.open_calls = OpenCalls()
        self._names = OwnNames(names)
        # A server may show each user and session other tools.
        self._catalogue_for = lru_cache(_MAX_CATALOGUES)(lambda *caller: Catalogue())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = await self._answer(request)
        except EarlyResponse as early:
            response = early.response
        except BadMessage as bad:
            response = as_response(bad.reply, 400)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> ASGIApp:
        self._names.turn_web_pages_away(request)
        if request.scope["path"].rstrip("/") != self.url.path.rstrip("/"):
            return PlainTextResponse(f"The MCP endpoint is {self.url.path}", 404)
        if request.method not in ("POST", "GET", "DELETE", "OPTIONS"):
            return PlainTextResponse("Method not allowed", 405)
        session = request.headers.get(SESSION_HEADER, "")
        if request.method == "DELETE" and issued.is_own_session(session):
            return Response(status_code=204)
        message = from_client(await body_of(request)) if request.method == "POST" else None
        catalogue = self._catalogue_for(session, credentials(request.headers))
        exchange = Exchange(
            self._client, self.url, request, self._headers, catalogue, self.open_calls, self._screen
        )
        if message and message.method == "tools/call":
            run = self._runs.name_of(message.params, request)
            return await self._screen_call(message, exchange, run)
        if message and message.method == "notifications/cancelled":
            # The server answers a cancelled call with an error, which is no fault of the call.
            self.open_calls.abandon(session, message.cancelled_id)
        return exchange.forward(message)

    async def _screen_call(self, request: Message, exchange: Exchange, run: str) -> ASGIApp:
        try:
            call = await self._screen.begin(request, exchange.catalogue, exchange.list_tools, run)
        except RpcError as error:
            return as_response(reply_with(request.id, error), 200 if request.is_request else 400)
        if call.attempt.verdict.blocked:
            if not request.is_request:
                turn_away(call.attempt)
                return Response(status_code=202)
            answer = await self._approvals.appeal(call.attempt, request.params, run, None)
            if answer is not None:
                return as_response(reply_with(request.id, answer))
            request = request.with_params(without_approval(request.params))
        return exchange.forward(request, call)
