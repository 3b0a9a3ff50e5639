"""One HTTP request, passed on to the server, and its answer, read on the way back."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress

import anyio
import httpx2
from mcp import MCPError
from mcp.types import (
    CONNECTION_CLOSED,
    JSONRPCMessage,
    RequestId,
    jsonrpc_message_adapter,
)
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scarc.gate.attempt import Attempt
from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.catalogue import Catalogue, Params
from scarc.integrations.proxy.screen import (
    LIST_SECONDS,
    Reply,
    finish,
    own_request,
    reply_with,
    result_of,
    unlisted,
)
from scarc.integrations.proxy.upstream import routing_headers
from scarc.rules.values import Json

# These describe one connection, or a body's bytes, and each side of the proxy has its own.
_NOT_PASSED = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding "
    "upgrade expect host content-length content-encoding accept-encoding".split()
)


class Refusal(Exception):
    """Ends a request with this response."""

    def __init__(self, response: Response) -> None:
        self.response = response


def as_response(reply: Reply, status: int = 200) -> Response:
    return Response(_encoded(reply), status, media_type="application/json")


class Exchange:
    def __init__(
        self,
        client: httpx2.AsyncClient,
        url: httpx2.URL,
        request: Request,
        own_headers: Mapping[str, str],
        catalogue: Catalogue,
    ) -> None:
        self.catalogue = catalogue
        self._client = client
        self._method = request.method
        query = request.scope["query_string"].decode("latin-1")
        self._url = url.copy_merge_params(query) if query else url
        self._headers = httpx2.Headers(_passed(request.headers.raw))
        self._headers.update({**own_headers, "accept-encoding": "identity"})

    def forward(self, message: JSONRPCMessage | None, attempt: Attempt | None = None) -> ASGIApp:
        """The server's answer. A client that hangs up cancels, so the proxy hangs up too."""
        answered = False

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            try:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(_cancel_on_disconnect, receive, tasks.cancel_scope)
                    try:
                        await self._pass_back(message, send, on_message)
                    except Refusal as refusal:
                        await refusal.response(scope, receive, send)
                    tasks.cancel_scope.cancel()
            finally:
                if attempt and not answered:
                    attempt.finish("unknown")

        def on_message(seen: JSONRPCMessage) -> None:
            nonlocal answered
            if not isinstance(seen, Reply):
                if seen.method == "notifications/tools/list_changed":
                    self.catalogue.forget()
            elif attempt and seen.id == getattr(message, "id", None):
                answered = True
                finish(attempt, seen)
            elif getattr(message, "method", None) == "tools/list":
                self.catalogue.learn(getattr(seen, "result", {}))

        return respond

    async def list_tools(self, params: dict[str, Json]) -> Params:
        """As the client that made the call. What the server refuses here, it would refuse too."""
        request = own_request("tools/list", params)
        headers = httpx2.Headers(
            [
                pair
                for pair in self._headers.raw
                if not pair[0].startswith((b"mcp-name", b"mcp-param-"))
            ]
        )
        headers.update(routing_headers(request.method, params, self.catalogue))
        with suppress(TimeoutError, httpx2.RequestError):
            async with asyncio.timeout(LIST_SECONDS), self._open(request, headers) as answer:
                return result_of(await _reply_in(answer, request.id))
        raise unlisted()

    async def _pass_back(
        self,
        message: JSONRPCMessage | None,
        send: Send,
        on_message: Callable[[JSONRPCMessage], None],
    ) -> None:
        async with self._open(message, self._headers) as answer:
            start = {"status": answer.status_code, "headers": _passed(answer.headers.raw)}
            await send({"type": "http.response.start", **start})
            reader = _Reader(answer)
            with suppress(httpx2.RequestError):  # the server has died; the client sees the end
                async for chunk in answer.aiter_bytes():
                    for seen in reader.feed(chunk):
                        on_message(seen)
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            for seen in reader.end():
                on_message(seen)
            await send({"type": "http.response.body"})

    @asynccontextmanager
    async def _open(
        self, message: JSONRPCMessage | None, headers: httpx2.Headers
    ) -> AsyncIterator[httpx2.Response]:
        """The body is written afresh, so that the server can read only what the gate read."""
        body = _encoded(message) if message else None
        if body:
            headers["content-type"] = "application/json"
        # Not `build_request`, which would add the cookies that other clients were given.
        request = httpx2.Request(self._method, self._url, headers=headers, content=body)
        try:
            answer = await self._client.send(request, stream=True)
        except httpx2.RequestError as error:
            raise _bad_gateway(f"cannot be reached ({type(error).__name__})") from None
        try:
            if answer.has_redirect_location:  # the client would follow it, and leave the gate
                raise _bad_gateway("redirects: give the proxy the URL that it redirects to")
            yield answer
        finally:
            with anyio.CancelScope(shield=True):
                await answer.aclose()


class _Reader:
    """Finds the messages in a JSON body or an event stream, as its bytes go by."""

    def __init__(self, answer: httpx2.Response) -> None:
        self._events = answer.headers.get("content-type", "").startswith("text/event-stream")
        self._unread = bytearray()
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[JSONRPCMessage]:
        self._unread += chunk
        if not self._events or b"\n" not in chunk:
            return
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(bytes(line[5:]))
            elif not line.strip():
                data, self._data = self._data, []
                yield from _decoded(b"\n".join(data))

    def end(self) -> Iterator[JSONRPCMessage]:
        return _decoded(b"" if self._events else self._unread)


async def _reply_in(answer: httpx2.Response, request_id: RequestId) -> Reply:
    """Where there is none, the client gets the HTTP error, which may tell it how to log in."""
    reader = _Reader(answer)
    if answer.is_error:
        await answer.aread()
    if answer.status_code not in (401, 403):
        async for chunk in answer.aiter_bytes():
            for seen in reader.feed(chunk):
                if isinstance(seen, Reply):
                    return seen
        for seen in reader.end():
            if isinstance(seen, Reply) and seen.id == request_id:
                return seen
    if not answer.is_error:
        raise _bad_gateway("did not list its tools")
    response = Response(answer.content, answer.status_code)
    response.raw_headers += _passed(answer.headers.raw)
    raise Refusal(response)


def _decoded(data: bytes | bytearray) -> Iterator[JSONRPCMessage]:
    if data:
        with suppress(ValueError):
            yield jsonrpc_message_adapter.validate_json(data, by_name=False)


def _encoded(message: JSONRPCMessage) -> bytes:
    return jsonrpc_message_adapter.dump_json(message, by_alias=True, exclude_unset=True)


def _passed(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [pair for pair in headers if pair[0].decode("latin-1").lower() not in _NOT_PASSED]


def _bad_gateway(what: str) -> Refusal:
    log.warning("The server %s.", what)
    error = MCPError(CONNECTION_CLOSED, f"The server behind the proxy {what}.")
    return Refusal(as_response(reply_with(None, error), 502))


async def _cancel_on_disconnect(receive: Receive, scope: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    scope.cancel()
