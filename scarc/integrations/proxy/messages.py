"""JSON-RPC messages as the bytes that they came in, with a reading of them beside."""

import json
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from scarc.integrations.mcp.protocol import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    Params,
    RpcError,
    members,
)
from scarc.integrations.mcp.runs import new_name
from scarc.integrations.proxy.json_text import cut, encoded
from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json

RequestId: TypeAlias = int | float | str | None

_MEMBERS = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
_READ_DEPTH = 2 * MAX_DEPTH  # past what the gate reads, and within Python's stack
_BOM = b"\xef\xbb\xbf"


class Delivery(Enum):
    """What became of the request that a reply is to."""

    ANSWERED = auto()
    REFUSED = auto()  # it never reached a tool
    EXPIRED = auto()  # the same, because its session had ended; there is a new one now
    LOST = auto()  # it may have


class Message(NamedTuple):
    """A message's line and its `fields`, which lack an unreadable part unless `whole`."""

    data: bytes
    fields: Params
    whole: bool = True
    delivery: Delivery = Delivery.ANSWERED

    @property
    def id(self) -> RequestId:
        return _as_id(self.fields.get("id"))

    @property
    def cancelled_id(self) -> RequestId:
        """Of a `notifications/cancelled`."""
        return _as_id(self.params.get("requestId"))

    @property
    def method(self) -> str:
        """Empty for a reply."""
        found = self.fields.get("method")
        return found if isinstance(found, str) else ""

    @property
    def is_request(self) -> bool:
        return bool(self.method) and self.id is not None

    @property
    def params(self) -> Params:
        return members(self.fields.get("params"))

    @property
    def result(self) -> Params:
        return members(self.fields.get("result"))

    @property
    def error(self) -> RpcError | None:
        if self.fields.get("error") is None:
            return None
        error = members(self.fields["error"])
        code = error["code"] if isinstance(error.get("code"), int) else INTERNAL_ERROR
        return RpcError(code, str(error.get("message", "")), error.get("data"))

    def answers(self, request: "Message") -> bool:
        return not self.method and self.id == request.id

    def result_or_raise(self) -> Params:
        if error := self.error:
            raise error
        return self.result

    def with_params(self, params: Params) -> "Message":
        return self if params == self.params else written(**{**self.fields, "params": params})


class BadMessage(Exception):
    """What a client sent cannot be passed on. `reply` tells it why."""

    def __init__(self, why: str, request_id: RequestId = None) -> None:
        self.reply = reply_with(request_id, RpcError(INVALID_REQUEST, why))


def written(**fields: Json) -> Message:
    fields = {"jsonrpc": "2.0", **fields}
    return Message(encoded(fields), fields)


def own_request(method: str, params: Params) -> Message:
    """With an id that neither side will have used."""
    return written(id=f"scarc-{new_name()}", method=method, params=params)


def reply_with(
    request_id: RequestId, answer: Params | RpcError, delivery: Delivery = Delivery.ANSWERED
) -> Message:
    if not isinstance(answer, RpcError):
        return written(id=request_id, result=answer)
    error = {"code": answer.code, "message": answer.message}
    error |= {} if answer.data is None else {"data": answer.data}
    return written(id=request_id, error=error)._replace(delivery=delivery)


def from_server(data: bytes) -> Message | None:
    """None for what is not a message."""
    message = _read(data, _SERVER_DECODER)
    return message if message and not _MEMBERS.isdisjoint(message.fields) else None


def from_client(data: bytes) -> Message:
    """Raises BadMessage. What a server could read otherwise than the gate did is written afresh."""
    try:
        message, repeats = _read(data, _CLIENT_DECODER), False
    except _RepeatedKey:
        message, repeats = _read(data, _SERVER_DECODER), True
    if message is None and data.lstrip().startswith(b"["):
        raise BadMessage("MCP has no batches: send each message by itself.")
    if message is None or not _is_well_formed(message):
        raise BadMessage("This is not a JSON-RPC message.", message.id if message else None)
    ambiguous = repeats or not _MEMBERS.issuperset(message.fields)  # in Go, `Method` is `method`
    if not message.whole and (message.method or ambiguous):
        why = "The message is not UTF-8, is nested too deeply, or has a number that is too long."
        raise BadMessage(why, message.id)
    if ambiguous:
        return written(**{key: part for key, part in message.fields.items() if key in _MEMBERS})
    return message


def _as_id(value: Json) -> RequestId:
    return value if isinstance(value, int | float | str) else None


def _is_well_formed(message: Message) -> bool:
    fields = message.fields
    if "method" not in fields:
        return "result" in fields or "error" in fields
    return bool(message.method) and isinstance(fields.get("params"), dict | None)


class _RepeatedKey(Exception):
    pass


def _each_key_once(pairs: list[tuple[str, Json]]) -> Params:
    if len(found := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return found


_CLIENT_DECODER = json.JSONDecoder(object_pairs_hook=_each_key_once)
_SERVER_DECODER = json.JSONDecoder()


def _read(data: bytes, decoder: json.JSONDecoder) -> Message | None:
    data = data.removeprefix(_BOM).strip()
    try:
        whole = True
        try:
            fields = decoder.decode(data.decode())
            # Python reads deeper than it can then write, here or in the gate.
            if data.count(b"[") + data.count(b"{") > _READ_DEPTH and _is_deep(fields):
                raise RecursionError
        except json.JSONDecodeError:
            raise
        except (ValueError, RecursionError):
            whole, text = False, cut(data, _READ_DEPTH).decode(errors="replace")
            fields = json.loads(text, parse_int=_short_int)
    except json.JSONDecodeError:
        return None
    # In JSON these are only ever white space, and to a reader of lines they would start a message.
    line = data.replace(b"\n", b" ").replace(b"\r", b" ")
    return Message(line, fields, whole) if isinstance(fields, dict) else None


def _is_deep(value: Json) -> bool:
    level = [value]
    for _ in range(_READ_DEPTH + 1):
        level = [
            part
            for one in level
            if isinstance(one, dict | list)
            for part in (one.values() if isinstance(one, dict) else one)
        ]
    return bool(level)


def _short_int(digits: str) -> int | None:
    """Python refuses to read a very long one."""
    return int(digits) if len(digits) < 100 else None
