"""Carries messages both ways between one client and one server, and holds back blocked calls."""

import asyncio
import uuid
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from mcp import MCPError
from mcp.shared.message import SessionMessage
from mcp.types import (
    CONNECTION_CLOSED,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    RequestId,
)
from pydantic import ValidationError

from scarc.gate.attempt import Attempt
from scarc.integrations.checkpoint import turn_away
from scarc.integrations.mcp.approval import Approvals, takes_forms, without_approval
from scarc.integrations.mcp.catalogue import Catalogue, Params
from scarc.integrations.proxy.screen import (
    LIST_SECONDS,
    NO_BATCHES,
    Reply,
    Screen,
    finish,
    own_request,
    reply_with,
    result_of,
    unlisted,
)
from scarc.rules.values import Json

Incoming: TypeAlias = AsyncIterable[SessionMessage | Exception]
Send: TypeAlias = Callable[[JSONRPCMessage], Awaitable[None]]

# A client that has closed its side may still be reading answers, as in `cat requests | ...`.
_DRAIN_SECONDS = 10


class Relay:
    def __init__(
        self, screen: Screen, catalogue: Catalogue, to_client: Send, to_server: Send
    ) -> None:
        self._screen = screen
        self._catalogue = catalogue
        self._to_client = to_client
        self._to_server = to_server
        self._approvals = Approvals()
        self._run = uuid.uuid4().hex[:16]
        self._client_can_ask = False
        self._tasks = asyncio.TaskGroup()
        # What the client sends keeps its order, even while a call waits for the tool list.
        self._queue: asyncio.Queue[JSONRPCRequest | JSONRPCNotification] = asyncio.Queue()
        self._open: dict[RequestId | None, str] = {}  # the client's requests, and their methods
        self._attempts: dict[RequestId | None, Attempt] = {}
        self._appeals: dict[RequestId | None, asyncio.Task[None]] = {}
        self._own: dict[RequestId | None, asyncio.Future[Reply]] = {}

    async def run(self, from_client: Incoming, from_server: Incoming) -> bool:
        """Returns when either side has ended: True if that was the client."""
        try:
            async with self._tasks as tasks:
                client = tasks.create_task(self._read_client(from_client))
                server = tasks.create_task(self._read_server(from_server))
                worker = tasks.create_task(self._forward_in_order())
                await asyncio.wait([client, server], return_when=asyncio.FIRST_COMPLETED)
                client_ended = client.done()
                for task in (client, server, worker, *self._appeals.values()):
                    task.cancel()
        finally:
            for attempt in self._attempts.values():
                attempt.finish("unknown")
        gone = MCPError(CONNECTION_CLOSED, "The server has ended.")
        for request_id in [] if client_ended else self._open:
            await self._to_client(reply_with(request_id, gone))
        return client_ended

    async def _read_client(self, incoming: Incoming) -> None:
        async for item in incoming:
            if isinstance(item, Exception):
                if _is_batch(item):
                    await self._to_client(reply_with(None, NO_BATCHES))
            elif isinstance(message := item.message, JSONRPCRequest | JSONRPCNotification):
                if isinstance(message, JSONRPCRequest):
                    self._open[message.id] = message.method
                self._queue.put_nowait(message)
            elif not self._take_own(message):
                await self._to_server(message)  # not queued: the tool list may be waiting for it
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                await self._queue.join()
                while set(self._open.values()) - {"subscriptions/listen"}:
                    await asyncio.sleep(0.01)

    async def _read_server(self, incoming: Incoming) -> None:
        async for item in incoming:
            if isinstance(item, Exception):
                continue  # not a message; the SDK has logged it
            message = item.message
            if not isinstance(message, Reply):
                if message.method == "notifications/tools/list_changed":
                    self._catalogue.forget()
            elif self._take_own(message):
                continue
            elif attempt := self._attempts.pop(message.id, None):
                finish(attempt, message)
            elif self._open.get(message.id) == "tools/list":
                self._catalogue.learn(getattr(message, "result", {}))
            await self._tell_client(message)

    async def _tell_client(self, message: JSONRPCMessage) -> None:
        await self._to_client(message)
        if isinstance(message, Reply):
            self._open.pop(message.id, None)

    async def _forward_in_order(self) -> None:
        while True:
            message = await self._queue.get()
            params = message.params or {}
            if message.method == "tools/call":
                await self._screen_call(message, params)
            else:
                if message.method == "initialize":
                    self._client_can_ask = takes_forms(params.get("capabilities"))
                elif message.method == "notifications/cancelled":
                    self._cancel(params.get("requestId"))
                await self._to_server(message)
            self._queue.task_done()

    def _cancel(self, request_id: Json) -> None:
        if isinstance(request_id, int | str):
            self._open.pop(request_id, None)
            if appeal := self._appeals.pop(request_id, None):
                appeal.cancel()
            if attempt := self._attempts.pop(request_id, None):
                attempt.finish("unknown")

    async def _screen_call(
        self, message: JSONRPCRequest | JSONRPCNotification, call: Params
    ) -> None:
        try:
            attempt = await self._screen.begin(
                call, self._catalogue, self._list_tools, self._run, getattr(message, "id", None)
            )
        except MCPError as error:
            if isinstance(message, JSONRPCRequest):
                await self._tell_client(reply_with(message.id, error))
            return
        if isinstance(message, JSONRPCNotification):
            # It is against the protocol, but a server may run it.
            if attempt.verdict.blocked:
                turn_away(attempt)
            else:
                attempt.finish("unknown")
                await self._to_server(message)
        elif attempt.verdict.blocked:
            self._appeals[message.id] = self._tasks.create_task(self._appeal(message, attempt))
        else:
            await self._send_call(message, attempt)

    async def _appeal(self, request: JSONRPCRequest, attempt: Attempt) -> None:
        call = request.params or {}
        elicit = self._elicit if self._client_can_ask else None
        answer = await self._approvals.appeal(attempt, call, elicit)
        if answer is None:
            request.params = without_approval(call)
            await self._send_call(request, attempt)
        else:
            await self._tell_client(reply_with(request.id, answer))
        self._appeals.pop(request.id, None)

    async def _send_call(self, request: JSONRPCRequest, attempt: Attempt) -> None:
        self._attempts[request.id] = attempt
        await self._to_server(request)

    async def _list_tools(self, params: dict[str, Json]) -> Params:
        try:
            async with asyncio.timeout(LIST_SECONDS):
                return await self._request(self._to_server, "tools/list", params)
        except TimeoutError:
            raise unlisted() from None

    async def _elicit(self, params: dict[str, Json]) -> Params:
        return await self._request(self._to_client, "elicitation/create", params)

    async def _request(self, send: Send, method: str, params: dict[str, Json]) -> Params:
        request = own_request(method, params)
        self._own[request.id] = reply = asyncio.get_running_loop().create_future()
        await send(request)
        return result_of(await reply)

    def _take_own(self, reply: Reply) -> bool:
        """An answer to the proxy's own request goes no further, even a late one."""
        waiting = self._own.pop(reply.id, None)
        if waiting and not waiting.done():
            waiting.set_result(reply)
        return waiting is not None


def _is_batch(error: Exception) -> bool:
    return isinstance(error, ValidationError) and isinstance(error.errors()[0]["input"], list)
