"""Strict reading of the JSON that bundles are made of. Every fault is a ValueError."""

import json
import re
from collections.abc import Collection
from typing import Any, TypeVar

Value = TypeVar("Value")

LARGEST = 2**53 - 1  # what every JSON reader holds exactly
_YEAR_10000 = 253_402_300_800

compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise ValueError("it is not whole, valid JSON") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ on which of two equal keys counts."""
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ValueError("a field is repeated")
    return found


def _wrong(name: str) -> ValueError:
    return ValueError(f"`{name}` is missing or malformed")


def typed(value: object, kind: type[Value], name: str) -> Value:
    if type(value) is not kind:
        raise _wrong(name)
    return value


def record(value: object, name: str, *keys: str) -> list[Any]:
    """The values of an object that has exactly these keys."""
    if not isinstance(value, dict):
        raise _wrong(name)
    for key in sorted(value.keys() ^ set(keys)):
        raise ValueError(
            f"`{key[:40]}` is {'missing from' if key in keys else 'unknown in'} {name}"
        )
    return [value[key] for key in keys]


def rows(value: object, width: int, name: str) -> list[list[Any]]:
    found = typed(value, list, name)
    if not all(type(row) is list and len(row) == width for row in found):
        raise _wrong(name)
    return found


def integer(value: object, name: str, least: int = 0, most: int = LARGEST) -> int:
    if type(value) is not int or not least <= value <= most:
        raise _wrong(name)
    return value


def timestamp(value: object) -> int:
    return integer(value, "time", 0, _YEAR_10000 - 1)


def hexadecimal(value: object, digits: int, name: str) -> str:
    text = typed(value, str, name)
    if len(text) != digits or not re.fullmatch("[0-9a-f]*", text):
        raise _wrong(name)
    return text


def choice(value: object, options: Collection[Value], name: str) -> Value:
    for option in options:
        if option == value:
            return option
    raise _wrong(name)


def item(items: list[Value], index: object, name: str) -> Value:
    return items[integer(index, name, 0, len(items) - 1)]
