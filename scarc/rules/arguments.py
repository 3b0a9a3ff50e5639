"""Whatever a host passes as arguments, turned into plain JSON within the limits."""

import json
import os
from collections.abc import Mapping
from enum import Enum

from scarc.rules.limits import MAX_ARGUMENT_BYTES, MAX_DEPTH, LimitExceeded
from scarc.rules.values import Json, Undecided, integer, text_of

NUMBERS_AND_NULL = frozenset({int, float, bool, type(None)})
SURELY_SMALL = MAX_ARGUMENT_BYTES // 8  # characters, at up to four bytes each

_TOO_DEEP = f"the arguments are nested past the limit of {MAX_DEPTH} levels"
_TOO_LARGE = f"the arguments are past the limit of {MAX_ARGUMENT_BYTES >> 20} MiB"
_NOT_JSON = Undecided("the arguments are not valid JSON")


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise _RepeatedKey
    return members


_decode = json.JSONDecoder(object_pairs_hook=_object, parse_int=integer).decode


def read_arguments(args: Json) -> dict[str, Json] | Undecided:
    """Raises LimitExceeded. The caller's objects are never changed."""
    if type(args) is dict and _is_small_json(args):
        return args
    if isinstance(args, bytes | bytearray):
        args = args.decode(errors="surrogateescape")
    args = _parsed(args) if isinstance(args, str) else plain_json(args)
    if isinstance(args, dict | Undecided):
        return args
    return {} if args is None else Undecided("the arguments are not a JSON object")


def json_or_text(text: str) -> Json:
    """The JSON that a text holds, or else the text. Raises LimitExceeded."""
    value = _parsed(text, "a result repeats")
    return text if value is _NOT_JSON else value


def _parsed(text: str, what: str = "the arguments repeat") -> Json:
    if len(text) > SURELY_SMALL and _bytes_in(text) > MAX_ARGUMENT_BYTES:
        raise LimitExceeded(_TOO_LARGE)
    try:
        value = _decode(text) if text and not text.isspace() else None
    except _RepeatedKey:
        return Undecided(f"{what} a key")
    except ValueError:
        return _NOT_JSON
    except RecursionError:
        raise LimitExceeded(_TOO_DEEP) from None
    return plain_json(value) if text.count("[") + text.count("{") > MAX_DEPTH else value


def _is_small_json(args: dict[str, Json]) -> bool:
    """Whether `plain_json` would give the same again, which is much quicker to find out."""
    size = 0
    for part in args.values():  # most calls are a few scalars
        if type(part) is str:
            size += len(part)
        elif type(part) not in NUMBERS_AND_NULL:
            break
    else:
        return size < SURELY_SMALL
    level: list[Json] = [args]
    size = 0
    for _ in range(MAX_DEPTH):
        below = []
        for container in level:
            size += len(container)
            if size > SURELY_SMALL:
                return False
            for part in container.values() if type(container) is dict else container:
                kind = type(part)
                if kind is str:
                    size += len(part)
                elif kind is dict or kind is list:
                    below.append(part)
                elif kind not in NUMBERS_AND_NULL:
                    return False
        if not below:
            return size < SURELY_SMALL
        level = below
    return False


def plain_json(value: Json) -> Json:
    """A copy made of JSON's types alone: tuples become lists, paths text, models objects."""
    room = MAX_ARGUMENT_BYTES

    def copy(value: Json, depth: int) -> Json:
        nonlocal room
        kind = type(value)
        room -= _bytes_in(value) if kind is str else 1
        if room < 0:
            raise LimitExceeded(_TOO_LARGE)
        if kind is str or kind in NUMBERS_AND_NULL:
            return value
        if kind is not dict and kind is not list:
            value = _json_stand_in(value)
            if not isinstance(value, dict | list):
                room -= _bytes_in(value) if isinstance(value, str) else 0
                return value
        if depth > MAX_DEPTH:
            raise LimitExceeded(_TOO_DEEP)
        if isinstance(value, list):
            return [copy(element, depth + 1) for element in value]
        return {copy(text_of(key), depth): copy(part, depth + 1) for key, part in value.items()}

    copied = copy(value, 1)
    if room < 0:
        raise LimitExceeded(_TOO_LARGE)
    return copied


def _bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def _json_stand_in(value: Json) -> Json:
    from decimal import Decimal

    match value:
        case Enum():
            return plain_json(value.value)
        case int():
            return int(value)
        case float():
            return float(value)
        case Decimal():
            return (
                value if value.is_finite() and value.adjusted() > 300 else _integer_or_float(value)
            )
        case bytes() | bytearray() | os.PathLike():
            return os.fsdecode(bytes(value) if isinstance(value, bytearray) else value)
        case Mapping():
            return dict(value)
        case list() | tuple() | set() | frozenset():
            return list(value)
    if hasattr(value, "model_dump"):
        return dict(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name, None) for name in value.__dataclass_fields__}
    return str(value)


def _integer_or_float(number: Json) -> int | float:
    if number.is_nan():
        return float("nan")
    return int(number) if number.is_finite() and number == int(number) else float(number)
