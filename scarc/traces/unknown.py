"""Recognises what looks like a tool call, so that one which no reader knows is not lost unseen."""

import re
from functools import lru_cache

from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, objects_at, text_at

# What a model could have called, should have, or had only begun to: not what it did.
NOT_HISTORY = frozenset(
    "tools functions tool_definitions expected expected_tool_calls ground_truth delta".split()
)
_DEEPEST = 24
# Keys and kinds are compared in lower case, and with only their letters.
_CALL_WORD = re.compile(
    r"[a-z]{0,12}(?:tool|function)(?:call|use|invocation|request|execution|exec|start)"
    r"(?:s|event|part|message|request|started|start)?"
)
# Other kinds that end in `_call`: a model's own, and the tools that its provider runs.
_NOT_TOOLS = frozenset(
    "llm model api web_search file_search tool_search image_generation code_interpreter".split()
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
    return is_like_a_call(value) or any(
        seems_to_hold_a_call(part if key in _PROSE_KEYS else embedded_json(part), depth + 1)
        for key, part in value.items()
        if key not in NOT_HISTORY
    )


def is_like_a_call(record: dict[str, Json]) -> bool:
    """By its own members."""
    is_models = text_at(record, "role", "from") in ("assistant", "gpt", "model")
    if is_models and text_at(record, "content", "value").rstrip().endswith(_CALL_IN_TEXT):
        return True
    kinds = [kind for key in _KIND_KEYS if type(kind := record.get(key)) is str]
    if any(map(_is_kind_of_call, kinds)) and len(record) > 1:
        return True
    if any(_is_call_word(key) and _holds_an_object(part) for key, part in record.items()):
        return True
    members = {_letters(key): part for key, part in record.items() if key not in NOT_HISTORY}
    if _ARGUMENT_KEYS.isdisjoint(members) or _is_definition(record):
        return False
    return "tool" in map(_letters, kinds) or any(members.get(key) for key in _TOOL_KEYS)


def unread_calls(message: Json, read: int) -> int:
    """How many calls a model's message seems to hold, beyond the number that were read."""
    blocks = [block for block in objects_at(message, "content", "parts") if "text" not in block]
    if len(blocks) > read and (calls := [*filter(is_like_a_call, blocks)])[read:]:
        return len(calls) - read
    return 1 if not read and is_like_a_call(message) else 0


def _is_kind_of_call(kind: str) -> bool:
    return _is_call_word(kind[:80]) or (kind.endswith("_call") and kind[:-5] not in _NOT_TOOLS)


@lru_cache(maxsize=4096)
def _is_call_word(name: str) -> bool:
    return name not in NOT_HISTORY and bool(_CALL_WORD.fullmatch(_letters(name)))


def _is_definition(record: dict[str, Json]) -> bool:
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


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text[:80])).lower()
