"""What the proxy does with a tool call, whatever carries it."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from scarc.errors import ScarcError
from scarc.gate.attempt import Attempt
from scarc.gate.gate import Context, Gate
from scarc.integrations.checkpoint import Checkpoint, log
from scarc.integrations.defaults import with_defaults
from scarc.integrations.mcp.catalogue import Catalogue, ListTools
from scarc.integrations.mcp.protocol import (
    CONNECTION_CLOSED,
    INVALID_PARAMS,
    REQUEST_TIMEOUT,
    Params,
    RpcError,
)
from scarc.integrations.mcp.results import call_id, finish_with, warning_parts
from scarc.integrations.mcp.tasks import Tasks
from scarc.integrations.proxy.json_text import extended
from scarc.integrations.proxy.messages import Delivery, Message
from scarc.rules.call import Call

LIST_SECONDS = 60
_GRACE_SECONDS = 60
_RETRY_SECONDS = 2.0


class ScreenedCall(NamedTuple):
    """A call that has its verdict. `tool` is the definition that it was judged by."""

    attempt: Attempt
    tool: Params
    call: Call
    tasks: Tasks

    def finish(self, reply: Message) -> Message:
        """Gives the reply as the client is to get it."""
        error = reply.error
        if reply.delivery in (Delivery.REFUSED, Delivery.EXPIRED):
            self.attempt.withdraw()  # it says nothing of the tool, and counts towards no cap
        elif error:
            lost = reply.delivery is Delivery.LOST  # so the tool may well have run
            lost = lost or error.code in (CONNECTION_CLOSED, REQUEST_TIMEOUT)
            self.attempt.finish("unknown" if lost else "failure", error.message)
        else:
            finish_with(self.attempt, reply.result, reply.whole)
            self.tasks.note(self.call, reply.result)
            if warning := self.attempt.verdict.warning:
                parts = warning_parts(reply.result, warning, self.tool.get("outputSchema"))
                for key, part in parts.items():
                    reply = reply._replace(data=extended(reply.data, ["result", key], part))
        return reply


class Screen:
    """Judges calls by the newest good generation of a bundle."""

    def __init__(self, gate: Gate, bundle: Path, context: Context | None = None) -> None:
        self.gate = gate
        self._bundle = bundle
        self._checkpoint = Checkpoint(gate, context)
        self._seen: object = object()
        self._tasks = Tasks(gate)
        self._fault = ""
        self._retry_at = 0.0

    async def begin(
        self, request: Message, catalogue: Catalogue, list_tools: ListTools, run: str
    ) -> ScreenedCall:
        """Raises RpcError for a call that cannot be judged, and so must not be sent."""
        _require_one_reading(call := request.params)
        self._refresh()
        name, id = call["name"], call_id(request.id)
        # The SDKs' lists are stale at once. Asking again is worth its time only for a verdict.
        matters = self.gate.reads_runs or self._checkpoint.modes_for(name)
        tool = await catalogue.tool_for(call, list_tools, 0 if matters else _GRACE_SECONDS)
        args = call.get("arguments")
        args = with_defaults({} if args is None else args, tool.get("inputSchema"))
        attempt = self._checkpoint.begin(name, args, None, run, id)
        return ScreenedCall(attempt, tool, Call(name, args, run=run, id=id), self._tasks)

    def follow_task(self, request: Message, reply: Message) -> None:
        if reply.whole:
            self._tasks.follow(request.method, request.params, reply.result)

    def _refresh(self) -> None:
        """A refused bundle is tried again now and then, since the cure may be in the trust file."""
        stamp = _stamp(self._bundle)
        if stamp == self._seen and not (self._fault and time.monotonic() > self._retry_at):
            return
        self._seen, before = stamp, self.gate.generation
        try:
            self.gate.reload()
        except (ScarcError, OSError) as error:
            if str(error) != self._fault:
                log.warning("Keeping generation %s: %s", before, error)
            self._fault, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            self._fault = ""
            if self.gate.generation != before:
                log.info("Now enforcing generation %s.", self.gate.generation)


def _stamp(path: Path) -> object:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _require_one_reading(call: Params) -> None:
    """Servers written in Go take `Name` for `name`, and would run what the gate did not see."""
    twins = [
        key for key in call if key.casefold() in ("name", "arguments") and key != key.casefold()
    ]
    if twins or not isinstance(call.get("name"), str):
        raise RpcError(INVALID_PARAMS, 'tools/call takes a string "name", and "arguments".')


def unlisted() -> RpcError:
    return RpcError(REQUEST_TIMEOUT, "The server did not list its tools.")
