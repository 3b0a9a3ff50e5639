"""One HTTP request, passed on to the server, and its answer, read on the way back."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress

import anyio
import httpx2
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scarc.integrations.listening import EarlyResponse
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.protocol import SESSION_HEADER, Params
from scarc.integrations.proxy import issued
from scarc.integrations.proxy.events import Event, events_in, is_stream
from scarc.integrations.proxy.http import (
    fault,
    redirected,
    rejection,
    reply_to,
    routing_headers,
    unreachable,
)
from scarc.integrations.proxy.messages import (
    Delivery,
    Message,
    RequestId,
    from_server,
    own_request,
    written,
)
from scarc.integrations.proxy.screen import LIST_SECONDS, Screen, ScreenedCall, unlisted
from scarc.rules.values import Json

# These describe one connection, or a body's bytes, and each side of the proxy has its own.
_NOT_PASSED = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding "
    "upgrade expect host content-length content-encoding accept-encoding".split()
)
_MAX_OPEN_CALLS = 10_000
_QUICK_SECONDS = 0.05
_NO_MESSAGE = written()._replace(data=b"")  # the body of a GET, a DELETE or an OPTIONS


class Refusal(EarlyResponse):
    """Ends a request with this response. `reply` says what that means for a call."""

    def __init__(self, response: Response, reply: Message | None = None) -> None:
        super().__init__(response)
        self.reply = reply


def as_response(reply: Message, status: int = 200) -> Response:
    return Response(reply.data, status, media_type="application/json")


class OpenCalls:
    """The calls of sessions. Another request may cancel one, or resume its stream for the reply."""

    def __init__(self) -> None:
        self._calls: dict[tuple[str, RequestId], ScreenedCall] = {}

    def add(self, session: str, request_id: RequestId, call: ScreenedCall) -> None:
        if session:
            self._calls.setdefault((session, request_id), call)
        if len(self._calls) > _MAX_OPEN_CALLS:
            self.abandon(*next(iter(self._calls)))

    def take(self, session: str, request_id: RequestId) -> ScreenedCall | None:
        return self._calls.pop((session, request_id), None)

    def abandon(self, session: str, request_id: RequestId) -> None:
        if call := self.take(session, request_id):
            call.attempt.finish("unknown")

    def close(self) -> None:
        for key in list(self._calls):
            self.abandon(*key)


class Exchange:
    def __init__(
        self,
        client: httpx2.AsyncClient,
        url: httpx2.URL,
        request: Request,
        own_headers: Mapping[str, str],
        catalogue: Catalogue,
        open_calls: OpenCalls,
        screen: Screen,
    ) -> None:
        self.catalogue = catalogue
        self._client = client
        self._request = request
        self._open_calls = open_calls
        self._screen = screen
        self._session = request.headers.get(SESSION_HEADER, "")
        self._resumable = False
        query = request.scope["query_string"].decode("latin-1")
        self._url = url.copy_merge_params(query) if query else url
        self._headers = httpx2.Headers(_passed(request.headers.raw))
        issued.remove_from(self._headers)
        self._headers.update({**own_headers, "accept-encoding": "identity"})

    def forward(self, message: Message | None, call: ScreenedCall | None = None) -> ASGIApp:
        """The server's answer. A client that hangs up cancels, so the proxy hangs up too."""
        request = message or _NO_MESSAGE

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            if call:
                self._open_calls.add(self._session, request.id, call)
            try:
                with _until_disconnect(receive):
                    try:
                        await self._pass_back(request, call, send)
                    except Refusal as refusal:
                        if call and refusal.reply:
                            call.finish(refusal.reply)
                        await refusal.response(scope, receive, send)
            finally:
                if call and not self._resumable:
                    self._open_calls.take(self._session, request.id)
                    call.attempt.finish("unknown")  # unless it has had its reply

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
        headers.update(routing_headers(request, self.catalogue))
        with suppress(TimeoutError, httpx2.RequestError):
            async with asyncio.timeout(LIST_SECONDS), self._open(request, headers) as answer:
                return (await _reply_in(answer, request)).result_or_raise()
        raise unlisted()

    async def _pass_back(self, request: Message, call: ScreenedCall | None, send: Send) -> None:
        learn = self.catalogue.learner(request.params)
        async with self._open(request, self._headers) as answer:
            headers = _passed(answer.headers.raw)
            headers += issued.headers_for(request.method, self._request, answer)
            events = self._watched(answer, request, call, learn)
            start = {"type": "http.response.start", "status": answer.status_code}
            if is_stream(answer):
                await send(start | {"headers": headers})
                async for chunk in events:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                body = b""
            else:
                if body := b"".join([chunk async for chunk in events]):
                    headers.append((b"content-length", b"%d" % len(body)))
                await send(start | {"headers": headers})
            await send({"type": "http.response.body", "body": body})

    async def _watched(
        self,
        answer: httpx2.Response,
        request: Message,
        call: ScreenedCall | None,
        learn: Callable[[Params], None],
    ) -> AsyncIterator[bytes]:
        """A call is finished before the client has its reply, and can make the next one."""
        async for event in events_in(answer):
            if answer.is_error:
                if call:
                    call.finish(rejection(request, answer.status_code, event.data or b""))
                yield event.encoded()
                continue
            self._resumable |= bool(call and self._session and event.field(b"id"))
            message = from_server(event.data) if event.data else None
            if message and message.method == "notifications/tools/list_changed":
                self.catalogue.expire()
            elif message and (reply := reply_to(request, message)):
                self._screen.follow_task(request, reply)
                if request.method == "tools/list":
                    learn(reply.result)
                event, call, self._resumable = _finished(call, reply, event), None, False
            elif message and not message.method and request is _NO_MESSAGE:
                event = _finished(self._open_calls.take(self._session, message.id), message, event)
            yield event.encoded()

    @asynccontextmanager
    async def _open(
        self, message: Message, headers: httpx2.Headers
    ) -> AsyncIterator[httpx2.Response]:
        if message.data:
            headers["content-type"] = "application/json"  # and so UTF-8, as the gate read it
        # Not `build_request`, which would add the cookies that other clients were given.
        request = httpx2.Request(
            self._request.method, self._url, headers=headers, content=message.data or None
        )
        try:
            answer = await self._client.send(request, stream=True)
        except httpx2.RequestError as error:
            raise _bad_gateway(unreachable(_NO_MESSAGE, error)) from None
        try:
            if answer.has_redirect_location:  # the client would follow it, and leave the gate
                raise _bad_gateway(redirected(_NO_MESSAGE))
            yield answer
        finally:
            with anyio.CancelScope(shield=True):
                await answer.aclose()


def _finished(call: ScreenedCall | None, reply: Message, event: Event) -> Event:
    told = call.finish(reply) if call else reply
    return event if told is reply else event._replace(data=told.data)


async def _reply_in(answer: httpx2.Response, request: Message) -> Message:
    """Where there is none, the client gets the HTTP error, which may tell it how to log in."""
    if answer.is_error:
        await answer.aread()
    if answer.status_code not in (401, 403):
        async for event in events_in(answer):
            if (message := event.data and from_server(event.data)) and message.answers(request):
                return message
    if not answer.is_error:
        raise _bad_gateway(fault(_NO_MESSAGE, "did not list its tools", Delivery.REFUSED))
    response = Response(answer.content, answer.status_code)
    response.raw_headers += _passed(answer.headers.raw)
    raise Refusal(response)


def _passed(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [pair for pair in headers if pair[0].decode("latin-1").lower() not in _NOT_PASSED]


def _bad_gateway(reply: Message) -> Refusal:
    return Refusal(as_response(reply, 502), reply)


@contextmanager
def _until_disconnect(receive: Receive) -> Iterator[None]:
    """Cancels its body if the client hangs up. A quick answer is spared the cost of watching."""
    watchers: list[asyncio.Task[None]] = []

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    timer = asyncio.get_running_loop().call_later(
        _QUICK_SECONDS, lambda: watchers.append(asyncio.create_task(watch()))
    )
    try:
        with anyio.CancelScope() as scope:
            yield
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()
