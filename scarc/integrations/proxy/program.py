"""A server that the proxy starts, and speaks to on its standard input and output."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from scarc.errors import InputError
from scarc.integrations.checkpoint import log
from scarc.integrations.proxy.messages import Message, from_server
from scarc.integrations.proxy.relay import Server

_GRACE_SECONDS = 2


@asynccontextmanager
async def program(command: Sequence[str]) -> AsyncIterator[Server]:
    pipe = asyncio.subprocess.PIPE
    try:
        # In a session of its own, so that what it starts can be ended with it.
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, limit=sys.maxsize, start_new_session=True
        )
    except OSError as error:
        why = "there is no such program" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"cannot run {command[0]}: {why}") from None
    stdin, stdout = process.stdin, process.stdout
    assert stdin and stdout

    async def send(message: Message) -> None:
        if not stdin.is_closing():  # if it is, the relay learns of that from the reader
            stdin.write(message.data + b"\n")

    async def read() -> AsyncIterator[Message]:
        async for line in stdout:
            if message := from_server(line):
                yield message
            elif line.strip():
                log.warning("The server printed a line that is not a message: %r", line[:200])

    try:
        yield Server(read(), send)
    finally:
        stdin.close()
        await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL, None):
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
            return
        if number:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
