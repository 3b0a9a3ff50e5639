"""Tells a file with no tool calls from one whose calls are in a shape that no reader knows."""

import re

from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, text_at
from scarc.traces.log import NOT_HISTORY, Record

_DEEPEST = 24
# Keys and kinds are compared in lower case, and with only their letters.
_CALL_WORD = re.compile(
    r"[a-z]{0,12}(?:tool|function)(?:call|use|invocation|request|execution|exec|start)"
    r"(?:s|event|part|message|request|started|start)?"
)
_KIND_KEYS = ("type", "kind", "event", "event_type", "eventType", "sessionUpdate", "role", "say")
_TOOL_KEYS = frozenset("tool toolname function functionname".split())
_ARGUMENT_KEYS = frozenset(
    "args arguments input inputs params parameters toolinput toolargs toolarguments kwargs".split()
)
_DEFINITION_KEYS = frozenset({"description", "inputSchema", "input_schema", "properties"})
_PROSE_KEYS = ("content", "text", "value", "message", "result", "output", "summary", "lastPrompt")
_CALL_IN_TEXT = ("</tool_call>", "</function>", "</function_calls>", "</tool_use>")


def seems_to_hold_a_call(value: Json, depth: int = 0) -> bool:
    if depth > _DEEPEST:
        return False
    if isinstance(value, list):
        return any(seems_to_hold_a_call(part, depth + 1) for part in value)
    if not isinstance(value, dict):
        return False
    return _is_like_a_call(value) or any(
        seems_to_hold_a_call(part if key in _PROSE_KEYS else embedded_json(part), depth + 1)
        for key, part in value.items()
        if key not in NOT_HISTORY
    )


def _is_like_a_call(record: Record) -> bool:
    is_models = text_at(record, "role", "from") in ("assistant", "gpt", "model")
    if is_models and text_at(record, "content", "value").rstrip().endswith(_CALL_IN_TEXT):
        return True
    members = {_letters(key): part for key, part in record.items() if key not in NOT_HISTORY}
    kinds = [_letters(text_at(record, key)) for key in _KIND_KEYS if key in record]
    if any(map(_CALL_WORD.fullmatch, kinds)) and len(record) > 1:
        return True
    if any(_CALL_WORD.fullmatch(key) and _holds_an_object(part) for key, part in members.items()):
        return True
    if _ARGUMENT_KEYS.isdisjoint(members) or _is_definition(record):
        return False
    return "tool" in kinds or any(members.get(key) for key in _TOOL_KEYS)


def _is_definition(record: Record) -> bool:
    schema = first(record, "parameters")
    return first(schema, "properties") is not None or not _DEFINITION_KEYS.isdisjoint(record)


def _holds_an_object(value: Json) -> bool:
    """Counts and switches go by these names too, and so do schemas and hooks' settings."""
    return any(
        isinstance(part, dict)
        and _DEFINITION_KEYS.isdisjoint(part.keys() - {"description"})
        and any(isinstance(member, str | dict) for member in part.values())
        and part.keys().isdisjoint(("matcher", "hooks", "command"))
        for part in (value if isinstance(value, list) else [value])
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text[:80])).lower()
