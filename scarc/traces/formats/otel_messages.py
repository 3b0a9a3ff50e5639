"""A span's attributes, and the conversation in a model's span, as OpenAI's chat messages."""

import re

from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, objects_at, text_at
from scarc.traces.log import Record

_LISTS = ("gen_ai.input.messages", "gen_ai.output.messages")
# OpenInference and the earlier GenAI conventions spread messages over numbered attributes.
_NUMBERED = re.compile(
    r"(?:gen_ai\.(?:prompt|(completion))|llm\.(?:input|(output))_messages)\.(\d{1,9})\."
    r"(?:message\.)?(?:tool_calls\.(\d{1,9})\.(?:tool_call\.)?(?:function\.)?)?(\w+)"
)


def attributes_of(span: Record) -> Record:
    """By dotted name, whether they are OTLP's list, nested objects or a table's columns."""
    given = first(span, "attributes", "tags")
    if isinstance(given, list):
        return _from_pairs(given)
    if isinstance(given := embedded_json(given), dict):
        return (
            _dotted(given)
            if "openinference" in given or "gen_ai" in given or "tool" in given
            else given
        )
    prefix = "attributes."
    return {
        key.removeprefix(prefix): span[key]
        for key in span
        if key.startswith(prefix) and span[key] is not None
    }


def _from_pairs(pairs: list[Json]) -> Record:
    return {text_at(pair, "key"): _any_value(first(pair, "value")) for pair in pairs}


def _any_value(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    if (members := first(value, "kvlistValue", "kvlist_value")) is not None:
        return _from_pairs(objects_at(members, "values"))
    if (elements := first(value, "arrayValue", "array_value")) is not None:
        return [_any_value(element) for element in objects_at(elements, "values")]
    number = text_at(value, "intValue", "int_value")  # protobuf's JSON gives it as text
    if re.fullmatch(r"-?[0-9]{1,20}", number):
        return int(number)
    return next(iter(value.values()), None)


def _dotted(nested: Record, prefix: str = "") -> Record:
    flat: Record = {}
    for key, value in nested.items():
        if isinstance(value, list) and key.endswith(("_messages", "tool_calls")):
            value = {str(place): part for place, part in enumerate(value)}
        if isinstance(value, dict) and key not in ("value", "arguments", "result"):
            flat |= _dotted(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def messages_in(span: Record, attributes: Record) -> list[Record]:
    for event in objects_at(span, "events"):
        attributes = attributes_of(event) | attributes
    listed = {name: embedded_json(attributes.get(name)) for name in _LISTS}
    messages = [message for name in _LISTS for message in objects_at(listed, name)]
    return chat_messages(messages) or _numbered(attributes)


def chat_messages(messages: list[Record]) -> list[Record]:
    return [chat for message in messages for chat in _from_parts(message)]


def _from_parts(message: Record) -> list[Record]:
    parts = objects_at(message, "parts")
    if not any(part.get("type") in ("text", "tool_call", "tool_call_response") for part in parts):
        return [message]
    results = [
        {
            "role": "tool",
            "tool_call_id": part.get("id"),
            "content": first(part, "response", "result"),
        }
        for part in parts
        if part.get("type") == "tool_call_response" and ("response" in part or "result" in part)
    ]
    # Where content is not captured, a call is there and its arguments are not.
    calls = [part for part in parts if part.get("type") == "tool_call" and "arguments" in part]
    return results or [{"role": message.get("role"), "content": parts, "tool_calls": calls}]


def _numbered(attributes: Record) -> list[Record]:
    messages: dict[tuple[bool, int], Record] = {}
    calls: dict[tuple[bool, int], dict[int, Record]] = {}
    for name, value in attributes.items():
        if match := _NUMBERED.fullmatch(name):
            place = (bool(match[1] or match[2]), int(match[3]))
            holder = messages.setdefault(place, {"role": "assistant"})
            if match[4]:
                holder = calls.setdefault(place, {}).setdefault(int(match[4]), {})
            holder[match[5]] = value
    for place, numbered in calls.items():
        messages[place]["tool_calls"] = [numbered[number] for number in sorted(numbered)]
    return [messages[place] for place in sorted(messages)]
