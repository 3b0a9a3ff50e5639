"""What the proxy does with a tool call, whatever carries it."""

import os
import time
import uuid
from pathlib import Path

from mcp import MCPError
from mcp.types import (
    CONNECTION_CLOSED,
    INVALID_PARAMS,
    INVALID_REQUEST,
    REQUEST_TIMEOUT,
    JSONRPCError,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from scarc.errors import ScarcError
from scarc.gate.attempt import Attempt
from scarc.gate.gate import Context, Gate
from scarc.integrations.checkpoint import Checkpoint, log
from scarc.integrations.defaults import with_defaults
from scarc.integrations.mcp.catalogue import Catalogue, ListTools, Params
from scarc.integrations.mcp.results import call_id, finish_with
from scarc.rules.values import Json

Reply = JSONRPCResponse | JSONRPCError

NO_BATCHES = MCPError(INVALID_REQUEST, "MCP has no batches: send each message by itself.")
LIST_SECONDS = 60
_RETRY_SECONDS = 2.0


class Screen:
    """Judges calls by the newest good generation of a bundle."""

    def __init__(self, gate: Gate, bundle: Path, context: Context | None = None) -> None:
        self._gate = gate
        self._bundle = bundle
        self._checkpoint = Checkpoint(gate, context)
        self._seen: object = object()
        self._fault = ""
        self._retry_at = 0.0

    async def begin(
        self,
        call: Params,
        catalogue: Catalogue,
        list_tools: ListTools,
        run: str,
        request_id: RequestId | None,
    ) -> Attempt:
        """Raises MCPError for a call that cannot be judged, and so must not be sent."""
        _require_one_reading(call)
        schema = await catalogue.schema_for(call, list_tools)
        self._refresh()
        args = call.get("arguments")
        args = with_defaults({} if args is None else args, schema)
        return self._checkpoint.begin(call["name"], args, None, run, call_id(request_id))

    def _refresh(self) -> None:
        """A refused bundle is tried again now and then, since the cure may be in the trust file."""
        stamp = _stamp(self._bundle)
        if stamp == self._seen and not (self._fault and time.monotonic() > self._retry_at):
            return
        self._seen, before = stamp, self._gate.generation
        try:
            self._gate.reload()
        except (ScarcError, OSError) as error:
            if str(error) != self._fault:
                log.warning("Keeping generation %s: %s", before, error)
            self._fault, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            self._fault = ""
            if self._gate.generation != before:
                log.info("Now enforcing generation %s.", self._gate.generation)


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
        raise MCPError(INVALID_PARAMS, 'tools/call takes a string "name", and "arguments".')


def finish(attempt: Attempt, reply: Reply) -> None:
    if isinstance(reply, JSONRPCError):
        lost = reply.error.code == CONNECTION_CLOSED  # the tool may well have run
        attempt.finish("unknown" if lost else "failure", reply.error.message)
    else:
        finish_with(attempt, reply.result)


def own_request(method: str, params: dict[str, Json]) -> JSONRPCRequest:
    """With an id that neither side will have used."""
    return JSONRPCRequest(
        jsonrpc="2.0", id=f"scarc-{uuid.uuid4().hex}", method=method, params=params
    )


def unlisted() -> MCPError:
    return MCPError(REQUEST_TIMEOUT, "The server did not list its tools.")


def result_of(reply: Reply) -> Params:
    if isinstance(reply, JSONRPCError):
        raise MCPError.from_error_data(reply.error)
    return reply.result


def reply_with(request_id: RequestId | None, answer: Params | MCPError) -> Reply:
    if isinstance(answer, MCPError):
        return JSONRPCError(jsonrpc="2.0", id=request_id, error=answer.error)
    assert request_id is not None
    return JSONRPCResponse(jsonrpc="2.0", id=request_id, result=dict(answer))
