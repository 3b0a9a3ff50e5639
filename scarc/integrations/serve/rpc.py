"""JSON-RPC 2.0: a message's bytes in, its answer's bytes out."""

import json
import math
from collections.abc import Callable
from typing import NoReturn, TypeAlias

from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.protocol import INTERNAL_ERROR, INVALID_REQUEST, RpcError
from scarc.integrations.proxy.json_text import quoted
from scarc.rules.values import Json, integer

# Takes a method, its params, and the bytes that they came in. Raises RpcError.
Dispatch: TypeAlias = Callable[[str, Json, int], Json]

PARSE_ERROR = -32700
MAX_BATCH = 10_000

_FOR_THE_GATE = {
    (*place, key) for place in [("params",), ("params", "calls")] for key in ("args", "result")
}
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Ambiguous(dict[str, Json]):
    """An object that repeats a key."""


class _RepeatedKey(Exception):
    pass


def answer(data: bytes, dispatch: Dispatch) -> bytes:
    """Empty where the message holds only notifications."""
    try:
        message = _read(data.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        return failure(PARSE_ERROR, f"The message is not JSON in UTF-8: {error}")
    except RecursionError:
        return failure(PARSE_ERROR, "The message is nested too deeply.")
    if type(message) is not list:
        return _answer_one(message, dispatch, len(data))
    if not 0 < len(message) <= MAX_BATCH:
        return failure(INVALID_REQUEST, f"A batch holds 1 to {MAX_BATCH:,} requests.")
    answers = [_answer_one(one, dispatch, len(data) // len(message)) for one in message]
    return b"[%b]" % b",".join(filter(None, answers)) if any(answers) else b""


def failure(code: int, message: str, id: Json = None) -> bytes:
    error = {"code": code, "message": message}
    return _encode({"jsonrpc": "2.0", "id": id, "error": error}).encode()


def _answer_one(request: Json, dispatch: Dispatch, size: int) -> bytes:
    if not isinstance(request, dict):
        return failure(INVALID_REQUEST, "A request is an object.")
    id, method, params = request.get("id"), request.get("method"), request.get("params", {})
    if not (id is None or type(id) in (int, str) or (type(id) is float and math.isfinite(id))):
        return failure(INVALID_REQUEST, 'An "id" is a string, a number or null.')
    if type(request) is Ambiguous:
        return failure(INVALID_REQUEST, "The request repeats a key.", id)
    if request.get("jsonrpc") != "2.0" or type(method) is not str:
        return failure(INVALID_REQUEST, 'A request has "jsonrpc": "2.0" and a "method".', id)
    if not isinstance(params, dict | list):
        return failure(INVALID_REQUEST, '"params" is an object.', id)
    try:
        result = dispatch(method, params, size)
    except RpcError as error:
        fault = error
    except Exception as error:
        fault = RpcError(INTERNAL_ERROR, f"{type(error).__name__}: {error}")
    else:
        reply = {"jsonrpc": "2.0", "id": id, "result": result}
        return _encode(reply).encode() if "id" in request else b""
    if fault.code == INTERNAL_ERROR or "id" not in request:  # or nobody would hear of it
        log.warning("%.50s failed: %.300s", method, fault.message)
    return failure(fault.code, fault.message, id) if "id" in request else b""


def _read(data: bytes) -> Json:
    """Arguments that no dict can stand for reach the gate as their text, for it to judge."""
    try:
        return _decode(data.decode())
    except (_RepeatedKey, RecursionError):
        return _decode_repeats(quoted(data, _FOR_THE_GATE).decode())


def _marked(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else Ambiguous(members)


def _unrepeated(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if type(members := _marked(pairs)) is Ambiguous:
        raise _RepeatedKey
    return members


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is no JSON value")


_decode, _decode_repeats = (
    json.JSONDecoder(object_pairs_hook=hook, parse_int=integer, parse_constant=_not_json).decode
    for hook in (_unrepeated, _marked)
)
