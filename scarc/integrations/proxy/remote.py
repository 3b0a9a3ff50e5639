"""A server at a URL, to which the proxy is a client of streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass

import httpx2

from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.protocol import SESSION_HEADER, VERSION_HEADER, is_modern
from scarc.integrations.proxy.events import events_in, is_stream
from scarc.integrations.proxy.http import (
    fault,
    http_client,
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
from scarc.integrations.proxy.relay import Server

_MAX_REDIRECTS = 5
_MAX_RECONNECTIONS = 2  # in a row that fail
_CLOSING_SECONDS = 2
_END_SECONDS = 0.01
_RENEWAL_SECONDS = 60


@asynccontextmanager
async def remote(
    url: str, headers: Mapping[str, str], catalogue: Catalogue
) -> AsyncIterator[Server]:
    address = httpx2.URL(url)
    tls = _stays(address, address.copy_with(scheme="https"))
    async with (
        http_client({"accept": "application/json, text/event-stream", **headers}, tls) as client,
        aclosing(_Remote(client, address, catalogue)) as server,
    ):
        yield Server(server.read(), server.send)


@dataclass
class _Position:
    """How far a stream of events has been read, and how long to wait before asking for more."""

    last_id: bytes = b""
    retry_seconds: float = 1.0


class _Remote:
    def __init__(self, client: httpx2.AsyncClient, url: httpx2.URL, catalogue: Catalogue) -> None:
        self._client = client
        self._url = url
        self._catalogue = catalogue
        self._incoming: asyncio.Queue[Message] = asyncio.Queue()
        self._tasks: set[asyncio.Task[None]] = set()
        self._requests: dict[RequestId, asyncio.Task[None]] = {}
        self._listening: asyncio.Task[None] | None = None
        self._session: dict[str, str] = {}  # its headers; each session has a dict of its own
        self._setup: dict[str, Message] = {}  # what the client has told the session, in order
        self._renewing = asyncio.Lock()
        self._modern = False

    async def read(self) -> AsyncIterator[Message]:
        while True:
            yield await self._incoming.get()

    async def send(self, message: Message) -> None:
        self._remember(message)
        if message.method == "notifications/cancelled":
            if task := self._requests.get(message.cancelled_id):
                task.cancel()
            if self._modern:
                return  # there, to hang up is to cancel
        if message.is_request:
            self._modern = is_modern(message.params)
            self._requests[message.id] = task = self._start(self._request(message))
            task.add_done_callback(lambda _: self._forget(message.id, task))
            if message.method == "initialize":
                await asyncio.wait([task])  # what follows needs the session
        else:
            await self._post(message, self._session)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if SESSION_HEADER in self._session:
            with suppress(TimeoutError, httpx2.RequestError):
                async with asyncio.timeout(_CLOSING_SECONDS), self._open("DELETE", self._session):
                    pass

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _forget(self, request_id: RequestId, task: asyncio.Task[None]) -> None:
        if self._requests.get(request_id) is task:
            del self._requests[request_id]

    def _remember(self, message: Message) -> None:
        if message.method == "initialize":
            self._setup.clear()
        if message.method in ("initialize", "notifications/initialized", "logging/setLevel"):
            self._setup[message.method] = message
        elif message.method == "resources/subscribe":
            self._setup[repr(message.params.get("uri"))] = message
        elif message.method == "resources/unsubscribe":
            self._setup.pop(repr(message.params.get("uri")), None)

    async def _request(self, request: Message) -> None:
        async with self._renewing:
            session = self._session
        reply = await self._post(request, session)
        if reply.delivery is Delivery.EXPIRED:
            if failed := await self._renew(session):
                why = f"has ended the session, and gave no new one: {str(failed).rstrip('.')}"
                reply = fault(request, why, Delivery.REFUSED)
            elif request.method != "tools/call":  # which must first be judged by the new tool list
                reply = await self._post(request, self._session)
        self._incoming.put_nowait(reply)

    async def _renew(self, expired: dict[str, str]) -> Exception | None:
        """Repeats the handshake for the client, which cannot see the session. Gives any fault."""
        async with self._renewing:
            if self._session is not expired:
                return None
            self._catalogue.expire()
            try:
                async with asyncio.timeout(_RENEWAL_SECONDS):
                    for told in list(self._setup.values()):
                        again = own_request(told.method, told.params) if told.is_request else told
                        error = (await self._post(again, self._session)).error
                        if error and told.method == "initialize":
                            self._session = expired  # so that the next request tries again
                            return error
            except (TimeoutError, asyncio.CancelledError) as error:
                self._session = expired
                if isinstance(error, TimeoutError):
                    return TimeoutError("it did not answer")
                raise
            log.info("The server had ended the session, so a new one has begun.")
            return None

    async def _post(self, message: Message, session: dict[str, str]) -> Message:
        """Gives the reply, or one that says why there is none. All else goes to the client."""
        handshake = message.method == "initialize"
        session = {} if handshake else session
        headers = session | routing_headers(message, self._catalogue)
        headers["content-type"] = "application/json"
        position, reply = _Position(), None
        try:
            async with self._open("POST", headers, message.data) as answer:
                if not answer.is_success:
                    return await self._rejection(message, answer)
                if handshake:
                    if SESSION_HEADER in answer.headers:
                        session[SESSION_HEADER] = answer.headers[SESSION_HEADER]
                    self._session = session
                if message.is_request or not is_stream(answer):  # which might never end
                    reply = await self._take(answer, message, position)
        except httpx2.RequestError as error:
            return unreachable(message, error)
        if not message.is_request:
            if message.method == "notifications/initialized":
                self._listen(session)
            return written(result={})
        if reply is None and position.last_id:
            await asyncio.sleep(position.retry_seconds)
            reply = await self._follow(session, message, position)
        if reply is None:
            return fault(message, "ended its answer without a reply", Delivery.LOST)
        if handshake and (version := str(reply.result.get("protocolVersion", ""))).isascii():
            session |= {VERSION_HEADER: version} if version else {}
        return reply

    async def _rejection(self, message: Message, answer: httpx2.Response) -> Message:
        if answer.is_redirect:
            return redirected(message)
        status, body = answer.status_code, await answer.aread()
        if status in (401, 403):
            log.warning("The server answered %d. Give it credentials with --header.", status)
        reply = rejection(message, status, body)
        # The specification says 404. Servers that follow the TypeScript SDK's examples say 400.
        ended = status == 404 or (status == 400 and b"session" in body.lower())
        in_session = SESSION_HEADER in answer.request.headers and "initialize" in self._setup
        if ended and in_session and reply.delivery is Delivery.REFUSED:
            return reply._replace(delivery=Delivery.EXPIRED)
        return reply

    def _listen(self, session: dict[str, str]) -> None:
        """For what the server says unasked."""

        async def listen() -> None:
            await self._follow(session, None, _Position())

        if self._listening:
            self._listening.cancel()
        self._listening = self._start(listen()) if SESSION_HEADER in session else None

    async def _follow(
        self, session: dict[str, str], request: Message | None, position: _Position
    ) -> Message | None:
        """Reads a stream from `position`, again whenever it ends, until the reply to `request`."""
        failures = 0
        while failures < _MAX_RECONNECTIONS:
            failures += 1
            headers = httpx2.Headers(
                [(b"last-event-id", position.last_id)] if position.last_id else []
            )
            headers.update(session)
            with suppress(httpx2.RequestError):
                async with self._open("GET", headers) as answer:
                    if answer.status_code in (404, 405):
                        break
                    if answer.is_success and is_stream(answer):
                        failures = 0
                        if reply := await self._take(answer, request, position):
                            return reply
            if request is None:
                self._catalogue.expire()  # a notice of a change may be missed meanwhile
            await asyncio.sleep(position.retry_seconds)
        return None

    async def _take(
        self, answer: httpx2.Response, request: Message | None, position: _Position
    ) -> Message | None:
        """Passes on an answer's messages up to the reply to `request`, and gives that."""
        reply = None
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                async for event in events_in(answer):
                    position.last_id = event.field(b"id") or position.last_id
                    if (retry := event.field(b"retry")).isdigit():
                        position.retry_seconds = float(retry) / 1000
                    if not (message := event.data and from_server(event.data)):
                        continue
                    if request and (found := reply_to(request, message)):
                        reply = found
                        # The stream's end is due with it, and frees the connection for reuse.
                        deadline.reschedule(asyncio.get_running_loop().time() + _END_SECONDS)
                    else:
                        self._incoming.put_nowait(message)
        return reply

    @asynccontextmanager
    async def _open(
        self, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx2.Response]:
        request = self._client.build_request(method, self._url, headers=headers, content=body)
        answer = await self._client.send(request, stream=True)
        try:
            for _ in range(_MAX_REDIRECTS):
                onward = answer.next_request
                if not onward or onward.method != method or not _stays(self._url, onward.url):
                    break
                await answer.aclose()
                answer = await self._client.send(onward, stream=True)
            yield answer
        finally:
            await answer.aclose()


def _stays(url: httpx2.URL, onward: httpx2.URL) -> bool:
    """Whether a redirect keeps to the server that the credentials are for."""
    secured = onward.scheme == "https" and url.port is None
    same_address = (onward.host, onward.port) == (url.host, url.port)
    return same_address and (onward.scheme == url.scheme or secured)
