"""MCP's JSON-RPC traffic, with both directions in one log."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, text_at
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of, text_of_result
from scarc.traces.unfinished import CANCELLED

NAME = "MCP JSON-RPC"
KEYS = ("jsonrpc",)
# A server numbers its own requests, so the client's answer to one may share a tool call's id.
_SERVER_REQUESTS = ("sampling/createMessage", "elicitation/create", "roots/list", "ping")
_TOOL_RESULT_KEYS = ("content", "structuredContent", "isError", "toolResult")


def read(message: Record, log: Log) -> bool:
    method, params, ledger = message.get("method"), message.get("params"), log.ledger
    request_id = _id(message.get("id"))
    if method == "initialize":
        ledger.new_run()
        log.other_requests.clear()
    elif method == "tools/call":
        ledger.new_turn()
        ledger.ask(request_id, first(params, "name"), first(params, "arguments"), "counted")
    elif method == "notifications/cancelled":
        ledger.answer(_id(first(params, "requestId")), ("failure", CANCELLED))
    elif method in _SERVER_REQUESTS:
        log.other_requests.add(request_id)
    elif method is None:
        _read_response(message, request_id, log)
    else:
        ledger.give_up(request_id)  # the id now belongs to another request
    log.formats.add(NAME)
    return True


def _read_response(message: Record, request_id: str, log: Log) -> None:
    result, error = first(message, "result"), first(message, "error")
    if _is_tool_result(result):
        failed = result.get("isError") is True
        content = result.get("content") or first(result, "structuredContent", "toolResult")
        log.ledger.answer(request_id, outcome_of(content, failed or None), _given(result))
    elif request_id in log.other_requests:
        log.other_requests.remove(request_id)
    elif error is not None:
        text = text_at(error, "message") or error
        log.ledger.answer(request_id, outcome_of(text, failed=True))


def _id(given: Json) -> str:
    """The number 2 and the text "2" are different ids, so that text keeps its quotes."""
    return f'"{given}"' if isinstance(given, str) and given.isdecimal() else str(given)


def _given(result: Record) -> Json:
    structured = first(result, "structuredContent", "toolResult")
    return text_of_result(result.get("content")) if structured is None else structured


def _is_tool_result(result: Json) -> bool:
    if first(result, "role", "action") is not None:
        return False
    return first(result, *_TOOL_RESULT_KEYS) is not None
