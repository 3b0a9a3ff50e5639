"""Carries messages both ways between one client and one server, and holds back blocked calls."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from scarc.integrations.checkpoint import turn_away
from scarc.integrations.mcp.approval import Approvals, takes_forms, without_approval
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.protocol import CONNECTION_CLOSED, INVALID_REQUEST, Params, RpcError
from scarc.integrations.mcp.runs import named_run, new_name
from scarc.integrations.proxy.messages import (
    BadMessage,
    Delivery,
    Message,
    RequestId,
    from_client,
    own_request,
    reply_with,
)
from scarc.integrations.proxy.screen import LIST_SECONDS, Screen, ScreenedCall, unlisted
from scarc.rules.values import Json

Send: TypeAlias = Callable[[Message], Awaitable[None]]

# A client that has closed its side may still be reading answers, as in `cat requests | ...`.
_DRAIN_SECONDS = 10


class Server(NamedTuple):
    messages: AsyncIterable[Message]
    send: Send


class Relay:
    """The link between a client and a server. All calls are in `run`, if one is given."""

    def __init__(
        self, screen: Screen, catalogue: Catalogue, to_client: Send, server: Server, run: str
    ) -> None:
        self._screen = screen
        self._catalogue = catalogue
        self._to_client = to_client
        self._server = server
        self._given_run, self._own_run = run, new_name()
        self._approvals = Approvals()
        self._client_can_ask = False
        self._tasks = asyncio.TaskGroup()
        # What the client sends keeps its order, even while a call waits for the tool list.
        self._queue: asyncio.Queue[Message] = asyncio.Queue()
        self._open: dict[RequestId, Message] = {}  # the client's requests
        self._calls: dict[RequestId, ScreenedCall] = {}
        self._lists: dict[RequestId, Callable[[Params], None]] = {}
        self._resent: set[RequestId] = set()
        self._appeals: dict[RequestId, asyncio.Task[None]] = {}
        self._own: dict[RequestId, asyncio.Future[Message]] = {}

    async def run(self, lines: AsyncIterable[bytes], stopped: asyncio.Event) -> bool:
        """Returns when either side has ended, or once `stopped`: False if it was the server."""
        try:
            async with self._tasks as tasks:
                client = tasks.create_task(self._read_client(lines))
                server = tasks.create_task(self._read_server())
                worker = tasks.create_task(self._forward_in_order())
                stop = tasks.create_task(stopped.wait())
                await asyncio.wait([client, server, stop], return_when=asyncio.FIRST_COMPLETED)
                server_ended = not (client.done() or stop.done())
                for task in (client, server, worker, stop, *self._appeals.values()):
                    task.cancel()
        finally:
            for call in self._calls.values():
                call.attempt.finish("unknown")
        gone = RpcError(CONNECTION_CLOSED, "The server has ended.")
        for request_id in self._open if server_ended else []:
            await self._to_client(reply_with(request_id, gone))
        return not server_ended

    async def _read_client(self, lines: AsyncIterable[bytes]) -> None:
        async for line in lines:
            try:
                message = from_client(line)
            except BadMessage as bad:
                await self._to_client(bad.reply)
                continue
            if message.is_request and self._open.setdefault(message.id, message) is not message:
                # One call would be given the result of the other.
                error = RpcError(INVALID_REQUEST, "A request with this id is still open.")
                await self._to_client(reply_with(message.id, error))
            elif message.method:
                self._queue.put_nowait(message)
            elif not self._take_own(message):
                await self._server.send(message)  # not queued: the tool list may be waiting for it
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                await self._queue.join()
                while any(one.method != "subscriptions/listen" for one in self._open.values()):
                    await asyncio.sleep(0.01)

    async def _read_server(self) -> None:
        async for message in self._server.messages:
            if message.method:
                if message.method == "notifications/tools/list_changed":
                    self._catalogue.expire()
            elif self._take_own(message):
                continue
            elif call := self._calls.pop(message.id, None):
                message = call.finish(message)
                if message.delivery is Delivery.EXPIRED and message.id not in self._resent:
                    self._resent.add(message.id)
                    self._queue.put_nowait(self._open[message.id])
                    continue
            elif learn := self._lists.get(message.id):
                learn(message.result)
            elif request := self._open.get(message.id):
                self._screen.follow_task(request, message)
            await self._tell_client(message)

    async def _tell_client(self, message: Message) -> None:
        if not message.method:
            self._close(message.id)
        await self._to_client(message)

    def _close(self, request_id: RequestId) -> None:
        self._open.pop(request_id, None)
        self._lists.pop(request_id, None)
        self._resent.discard(request_id)

    async def _forward_in_order(self) -> None:
        while True:
            await self._forward(await self._queue.get())
            self._queue.task_done()

    async def _forward(self, message: Message) -> None:
        if message.is_request and self._open.get(message.id) is not message:
            return  # cancelled while it waited to be sent again
        match message.method:
            case "tools/call":
                return await self._screen_call(message)
            case "tools/list":
                self._lists[message.id] = self._catalogue.learner(message.params)
            case "initialize":
                self._client_can_ask = takes_forms(message.params.get("capabilities"))
            case "notifications/cancelled":
                self._cancel(message.cancelled_id)
        await self._server.send(message)

    def _cancel(self, request_id: RequestId) -> None:
        self._close(request_id)
        if appeal := self._appeals.pop(request_id, None):
            appeal.cancel()
        if call := self._calls.pop(request_id, None):
            call.attempt.finish("unknown")

    async def _screen_call(self, message: Message) -> None:
        run = self._given_run or named_run(message.params) or self._own_run
        try:
            call = await self._screen.begin(message, self._catalogue, self._list_tools, run)
        except RpcError as error:
            if message.is_request:
                await self._tell_client(reply_with(message.id, error))
            return
        if not message.is_request:
            # It is against the protocol, but a server may run it.
            if call.attempt.verdict.blocked:
                turn_away(call.attempt)
            else:
                call.attempt.finish("unknown")
                await self._server.send(message)
        elif call.attempt.verdict.blocked:
            self._appeals[message.id] = self._tasks.create_task(self._appeal(message, call, run))
        else:
            await self._send_call(message, call)

    async def _appeal(self, request: Message, call: ScreenedCall, run: str) -> None:
        elicit = self._elicit if self._client_can_ask else None
        answer = await self._approvals.appeal(call.attempt, request.params, run, elicit)
        self._appeals.pop(request.id, None)
        if answer is None:
            await self._send_call(request.with_params(without_approval(request.params)), call)
        else:
            await self._tell_client(reply_with(request.id, answer))

    async def _send_call(self, request: Message, call: ScreenedCall) -> None:
        self._calls[request.id] = call
        await self._server.send(request)

    async def _list_tools(self, params: dict[str, Json]) -> Params:
        try:
            async with asyncio.timeout(LIST_SECONDS):
                return await self._request(self._server.send, "tools/list", params)
        except TimeoutError:
            raise unlisted() from None

    async def _elicit(self, params: dict[str, Json]) -> Params:
        return await self._request(self._to_client, "elicitation/create", params)

    async def _request(self, send: Send, method: str, params: dict[str, Json]) -> Params:
        request = own_request(method, params)
        self._own[request.id] = reply = asyncio.Future[Message]()
        await send(request)
        return (await reply).result_or_raise()

    def _take_own(self, reply: Message) -> bool:
        """An answer to the proxy's own request goes no further, even a late one."""
        waiting = self._own.pop(reply.id, None)
        if waiting and not waiting.done():
            waiting.set_result(reply)
        return waiting is not None
