"""The proxy as a program that a client starts, and speaks to on standard input and output."""

import asyncio
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import anyio
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage

from scarc.errors import ScarcError
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.proxy.relay import Relay
from scarc.integrations.proxy.screen import Screen
from scarc.integrations.proxy.upstream import CLOSED, Connect


def serve_stdio(screen: Screen, connect: Connect) -> None:
    """Returns when the client has ended. Raises ScarcError if the server ends first."""
    if not asyncio.run(_serve(screen, connect)):
        raise ScarcError("the server has ended")


async def _serve(screen: Screen, connect: Connect) -> bool:
    catalogue, console, client_ended = Catalogue(), _Console(), True
    with anyio.CancelScope() as scope:
        _cancel_on_signals(scope)
        async with (
            connect(catalogue) as (from_server, to_server),
            stdio_server(cast(Any, console), cast(Any, console)) as (from_client, outgoing),
            outgoing,
        ):

            async def to_client(message: JSONRPCMessage) -> None:
                with suppress(*CLOSED):
                    await outgoing.send(SessionMessage(message))

            relay = Relay(screen, catalogue, to_client, to_server)
            client_ended = await relay.run(from_client, from_server)
            console.stop_reading()
            async for _ in from_client:
                pass  # what had been read already; the SDK's reader ends only when it is taken
    return client_ended


def _cancel_on_signals(scope: anyio.CancelScope) -> None:
    """The server is in a session of its own, so it would outlive a proxy that just died."""
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, scope.cancel)


class _Console:
    """Standard input and output for the SDK, whose own reader cannot be stopped in mid-read."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        # Not sys.stdin, whose lock this thread would hold while Python shuts down.
        with (
            suppress(RuntimeError),  # the loop has closed
            open(0, encoding="utf-8-sig", errors="replace", newline="\n", closefd=False) as stdin,
        ):
            with suppress(OSError):
                for line in stdin:
                    self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
            self._loop.call_soon_threadsafe(self.stop_reading)

    def stop_reading(self) -> None:
        self._lines.put_nowait(None)

    async def __aiter__(self) -> AsyncIterator[str]:
        while (line := await self._lines.get()) is not None:
            yield line

    async def write(self, text: str) -> None:
        """It may block, but not for good: the thread above goes on taking the client's input."""
        try:
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            self.stop_reading()

    async def flush(self) -> None:
        pass
