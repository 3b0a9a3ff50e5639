"""The part of a tool's return value in which an error would show."""

from itertools import islice

from scarc.rules.values import Json

# A result can be huge, and this runs on every call. An error shows at a result's ends.
_TEXT = 4_000
_MEMBERS = 20
_DEPTH = 3


def brief(value: object, depth: int = _DEPTH) -> Json:
    if isinstance(value, str):
        return value if len(value) <= 2 * _TEXT else value[:_TEXT] + value[-_TEXT:]
    if isinstance(value, dict) and depth:
        return {str(key): brief(part, depth - 1) for key, part in islice(value.items(), _MEMBERS)}
    if isinstance(value, list) and depth:
        return [brief(part, depth - 1) for part in value[:1]]
    return value if isinstance(value, int) and value.bit_length() < 64 else None
