"""LangChain's messages: as `model_dump`, `messages_to_dict` or `dumpd` writes them."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.formats.openai_chat import ask_all
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of

NAME = "LangChain"
KEYS = ("type",)
_KINDS = {
    "ai": "ai",
    "AIMessage": "ai",
    "AIMessageChunk": "ai",
    "tool": "tool",
    "ToolMessage": "tool",
    "function": "tool",
    "FunctionMessage": "tool",
    "human": "human",
    "HumanMessage": "human",
}


def read(record: Record, log: Log) -> bool:
    kind, message = _unwrapped(record)
    ledger = log.ledger
    if not kind or "role" in message:
        return False
    if kind == "ai":
        calls = objects_at(message, "tool_calls") + objects_at(message, "invalid_tool_calls")
        named = [call for call in calls if first(call, "name", "function")]
        log.unknown_calls += len(calls) - len(named)
        ask_all({"tool_calls": named} if calls else message.get("additional_kwargs"), ledger)
    elif kind == "tool" and ledger.awaits(call_id := text_at(message, "tool_call_id")):
        ledger.answer(call_id, *result_of(message)[1:])
    log.formats.add(NAME)
    return True


def result_of(output: Json) -> tuple[str, Ending, Json]:
    """A tool's return value or ToolMessage: the call's id if given, its ending and its result.

    A status of "success" means only that the tool did not raise.
    """
    message = _unwrapped(output)[1] if isinstance(output, dict) else {}
    if "tool_call_id" not in message and "content" not in message:
        return "", outcome_of(output), output
    failed = text_at(message, "status").lower() == "error"
    content = message.get("content")
    structured = first(message.get("artifact"), "structured_content")  # from an MCP tool
    result = content if structured is None else structured
    return text_at(message, "tool_call_id"), outcome_of(content, failed or None), result


def _unwrapped(record: Record) -> tuple[str, Record]:
    kind = text_at(record, "type")
    if kind == "constructor" and isinstance(record.get("id"), list) and record["id"]:
        kind = str(record["id"][-1])
    message = first(record, "kwargs", "data") or record
    if kind in _KINDS and first(message, "content", "tool_calls") is not None:
        return _KINDS[kind], message
    return "", {}
