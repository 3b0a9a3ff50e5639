"""The body of an HTTP answer as events. A JSON body is one event."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

import httpx2


class Event(NamedTuple):
    """A server-sent event with its other `lines`, or a plain body, for which they are None."""

    data: bytes | None
    lines: list[bytes] | None = None

    def field(self, name: bytes) -> bytes:
        values = [value for key, value in map(_field, self.lines or ()) if key == name]
        return values[-1] if values else b""

    def encoded(self) -> bytes:
        if self.lines is None:
            return self.data or b""
        data = [] if self.data is None else self.data.split(b"\n")
        return b"\n".join([*self.lines, *(b"data: " + line for line in data), b"\n"])


def is_stream(answer: httpx2.Response) -> bool:
    return answer.headers.get("content-type", "").lower().startswith("text/event-stream")


async def events_in(answer: httpx2.Response) -> AsyncIterator[Event]:
    """They end where the connection breaks. Not httpx's reader, which changes bytes into text."""
    with suppress(httpx2.RequestError):
        if not is_stream(answer):
            yield Event(await answer.aread())
            return
        lines: list[bytes] = []
        data: list[bytes] = []
        async for line in _lines(answer):
            name, value = _field(line)
            if name == b"data":
                data.append(value)
            elif name:
                lines.append(line)
            elif line:
                yield Event(None, [line])  # a comment, which keeps the connection alive
            elif lines or data:
                yield Event(b"\n".join(data) if data else None, lines)
                lines, data = [], []


async def _lines(answer: httpx2.Response) -> AsyncIterator[bytes]:
    unfinished: list[bytes] = []
    after_return = False
    async for chunk in answer.aiter_bytes():
        for part in chunk.removeprefix(b"\n" if after_return else b"").splitlines(keepends=True):
            unfinished.append(part)
            if part.endswith((b"\n", b"\r")):
                yield b"".join(unfinished).rstrip(b"\r\n")
                unfinished = []
        after_return = chunk.endswith(b"\r")


def _field(line: bytes) -> tuple[bytes, bytes]:
    name, _, value = line.partition(b":")
    return name, value.removeprefix(b" ")
