"""The proxy as a program that a client starts, and speaks to on standard input and output."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import TypeAlias

from scarc.errors import ScarcError
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.proxy.messages import Message
from scarc.integrations.proxy.relay import Relay, Server
from scarc.integrations.proxy.screen import Screen

Connect: TypeAlias = Callable[[Catalogue], AbstractAsyncContextManager[Server]]


def serve_stdio(screen: Screen, connect: Connect, run: str = "") -> None:
    """Returns when the client has ended. Raises ScarcError if the server ends first."""
    if not asyncio.run(_serve(screen, connect, run)):
        raise ScarcError("the server has ended")


async def _serve(screen: Screen, connect: Connect, run: str) -> bool:
    catalogue, console, stopped = Catalogue(), _Console(), asyncio.Event()
    # The server is in a session of its own, so it would outlive a proxy that just died.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with connect(catalogue) as server:
        return await Relay(screen, catalogue, console.send, server, run).run(console, stopped)


class _Console:
    """Standard input is read on a thread, since it may be a file, which no loop can wait on."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        # Not sys.stdin, whose lock this thread would hold while Python shuts down.
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError), open(0, "rb", closefd=False) as stdin:
                for line in stdin:
                    self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
            self._loop.call_soon_threadsafe(self._lines.put_nowait, None)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (line := await self._lines.get()) is not None:
            if not line.isspace():
                yield line

    async def send(self, message: Message) -> None:
        """It may block, but not for good: the thread above goes on taking the client's input."""
        unsent = memoryview(message.data + b"\n")
        try:
            while unsent:
                unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
        except BrokenPipeError:
            self._lines.put_nowait(None)
