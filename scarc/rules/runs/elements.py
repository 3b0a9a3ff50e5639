"""The elements of a run's lists: calls and the objects in their results, cut to what rules name."""

from __future__ import annotations

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import TypeAlias

from scarc.rules.arguments import json_or_text, plain_json, read_arguments
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import constant
from scarc.rules.values import CONTAINERS, Advice, Json, Undecided, text_of

# The keys to keep, each with those to keep inside it. None keeps all.
Kept: TypeAlias = "dict[str, Kept] | None"

# A stored call lists here, with the reasons, those of its fields that are undecided.
_UNDECIDED = "?"
_AS_THEY_ARE = frozenset({str, int, float, bool, type(None)})
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def kept_for(paths: Iterable[tuple[str, ...]]) -> Kept:
    """What must be kept for rules to find all that is at the ends of these paths."""
    below: dict[str, list[tuple[str, ...]]] = {}
    for path in paths:
        if not path:
            return None
        below.setdefault(path[0], []).append(path[1:])
    return {key: kept_for(below[key]) for key in sorted(below)}


def pruned(value: Json, kept: Kept) -> Json:
    """A copy of the part of a JSON value that is kept."""
    if type(value) is dict:
        if kept is None:
            return {key: pruned(part, None) for key, part in value.items()}
        copy = {}
        for key, inside in kept.items():
            if (part := value.get(key)) is not None:
                is_leaf = inside is None and type(part) in _AS_THEY_ARE
                copy[key] = part if is_leaf else pruned(part, inside)
        return copy
    if type(value) is list:
        return [pruned(element, kept) for element in value]
    if isinstance(value, Undecided):
        return value
    if kept is not None:
        return None
    return value if type(value) in _AS_THEY_ARE else text_of(value)


def stored_call(fields: dict[str, Json]) -> dict[str, Json]:
    """A call's fields as JSON, which has no undecided value."""
    for value in fields.values():
        if isinstance(value, Undecided):
            whys = {key: str(one.why) for key, one in fields.items() if isinstance(one, Undecided)}
            return {**_without(fields, whys), _UNDECIDED: whys}
    return fields


def restored_call(stored: dict[str, Json]) -> dict[str, Json]:
    """The reverse of `stored_call`."""
    if _UNDECIDED not in stored:
        return stored
    undecided = {key: undecided_for(why) for key, why in stored[_UNDECIDED].items()}
    return {**_without(stored, [_UNDECIDED]), **undecided}


def undecided_for(why: str) -> Undecided:
    """A stored reason as a value again. Advice is told from a clause by its full stop."""
    return Undecided(Advice(why) if why.endswith(".") else why)


def _without(fields: dict[str, Json], keys: Iterable[str]) -> dict[str, Json]:
    return {key: fields[key] for key in fields.keys() - keys}


def no_result(tool: str) -> Undecided:
    return Undecided(
        Advice(f"A call to {tool} has given no result. Wait for it, or make it again.")
    )


def read_result(result: Json) -> Json:
    """A result as JSON. Text that is a JSON object or array is read as that."""
    if isinstance(result, bytes | bytearray):
        result = result.decode(errors="surrogateescape")
    try:
        if type(result) is dict:
            return read_arguments(result)
        if isinstance(result, str) and result.lstrip()[:1] in ("{", "["):
            return json_or_text(result)
        return plain_json(result)
    except (LimitExceeded, RecursionError):
        return Undecided("a result is past the limits on a call's size and depth")


def objects_in(value: Json, found: list[dict[str, Json]]) -> list[dict[str, Json]]:
    """Adds every object at any depth, each after those inside it."""
    if isinstance(value, CONTAINERS):
        for part in value.values() if type(value) is dict else value:
            if isinstance(part, CONTAINERS):
                objects_in(part, found)
        if isinstance(value, dict):
            found.append(value)
    return found


def call_digest(tool: str, args: Json) -> str:
    """The same for two calls with one tool and equal arguments, with the keys in any order."""
    text = _canonical([tool, args.why if isinstance(args, Undecided) else args])
    if ".0" in text or "e+" in text:  # `2.0` is `2`
        text = _canonical(json.loads(text, parse_float=lambda number: constant(float(number))))
    return sha256(text.encode()).hexdigest()[:24]
