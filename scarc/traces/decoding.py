"""Arguments and times, as logs spell them."""

import ast
import json
import re
import warnings
from datetime import UTC, datetime

import msgspec

from scarc.rules.arguments import plain_json, read_arguments
from scarc.rules.limits import MAX_DEPTH, LimitExceeded
from scarc.rules.values import Json

_LONGEST_REPR = 1 << 20
_NUMBER = re.compile(r"[0-9]{1,29}(?:\.[0-9]{1,20})?")
_TEXT_CONTENT = re.compile(
    r"""TextContent\(type='text', text=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
)
_STRUCTURED_CONTENT = re.compile(r" structured_?[cC]ontent=(?=\{)")
_ERROR_FLAG = re.compile(r",? is_?[eE]rror=(True|False)(?:,? \w+=[\w']++)*+\)?\s*+\Z")


class BadRecord(ValueError):
    """A record in a known format that cannot be read. The message says why."""


def arguments_of(value: Json) -> Json:
    """A JSON object, from one or its text or Python's repr of it; otherwise the text as sent."""
    if type(value) is dict:
        for part in value.values():
            if type(part) is dict or type(part) is list:
                _check_depth(part)
        return value
    if isinstance(value, str):
        return _arguments_in(value)
    return {} if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _arguments_in(text: str) -> Json:
    try:
        read = read_arguments(text)
    except LimitExceeded as limit:
        raise BadRecord(str(limit)) from None
    if isinstance(read, dict):
        return read
    if text.startswith('"{') and isinstance(inner := embedded_json(text), str) and inner != text:
        return _arguments_in(inner)  # it was encoded twice
    literal = python_literal(text) if text.lstrip().startswith("{'") else None
    return literal if isinstance(literal, dict) else text


def embedded_json(value: Json) -> Json:
    """What a text spells, as JSON or as a Python repr. Anything else is returned as it is."""
    if not isinstance(value, str) or not value.startswith(("{", "[", '"')):
        return value
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError):
        literal = python_literal(value) if value.startswith(("{'", "[{'")) else None
        return value if literal is None else literal


def mcp_repr(text: str) -> dict[str, Json] | None:
    """An MCP result, from the text that Python prints for one."""
    blocks = list(_TEXT_CONTENT.finditer(text))
    flag = _ERROR_FLAG.search(text, max(0, len(text) - 100))
    if not (blocks or flag):
        return None
    start = _STRUCTURED_CONTENT.search(text, blocks[-1].end() if blocks else 0)
    structured = python_literal(text[start.end() : flag.start()]) if start and flag else None
    return {
        "content": [{"text": python_literal(block[1]) or ""} for block in blocks],
        "structuredContent": structured if isinstance(structured, dict) else None,
        "isError": bool(flag and flag[1] == "True"),
    }


def python_literal(text: str) -> Json:
    if len(text) > _LONGEST_REPR:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            return plain_json(ast.literal_eval(text.strip()))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, LimitExceeded):
        return None


def _check_depth(value: Json) -> None:
    level = [value]
    for _ in range(MAX_DEPTH - 1):
        level = [
            part
            for holder in level
            for part in (holder.values() if type(holder) is dict else holder)
            if type(part) is dict or type(part) is list
        ]
        if not level:
            return
    raise BadRecord(f"the arguments are nested past the limit of {MAX_DEPTH} levels")


def time_of(value: Json) -> str:
    """ISO 8601 text, from that or from seconds, milli-, micro- or nanoseconds since 1970."""
    if isinstance(value, str):
        if ":" in value or not _NUMBER.fullmatch(value):
            return value
        value = float(value) if "." in value else int(value)
    if type(value) not in (int, float) or not 0 < value < 1e20:
        return ""
    while value > 1e11:
        value /= 1000
    moment = datetime.fromtimestamp(value, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment_of(time: str) -> datetime | None:
    """A call's time in UTC, which is also assumed where it names no zone."""
    try:
        moment = datetime.fromisoformat(time)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def first(record: Json, *keys: str) -> Json:
    """The first of these members that is there. Logs put anything where an object should be."""
    if isinstance(record, dict):
        for key in keys:
            if record.get(key) is not None:
                return record[key]
    return None


def text_at(record: Json, *keys: str) -> str:
    value = first(record, *keys)
    return str(value) if type(value) in (str, int) else ""


def objects_at(record: Json, *keys: str) -> list[dict[str, Json]]:
    value = first(record, *keys)
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
