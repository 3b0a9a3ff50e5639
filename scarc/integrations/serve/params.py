"""What each method takes. An unknown member is an error: `arguments` for `args` would pass all."""

from collections.abc import Mapping
from typing import NamedTuple

from scarc.integrations.mcp.protocol import INVALID_PARAMS, Params, RpcError
from scarc.rules.values import Json


class Kind(NamedTuple):
    description: str
    types: tuple[type, ...]  # or none, for any value


_ANY = Kind("any value", ())
_TEXT = Kind("a string", (str,))
_NAME = Kind("a string or an integer", (str, int))
_LIST = Kind("a list", (list,))
_OBJECT = Kind("an object that repeats no key", (dict,))

CALL = {"tool": _TEXT, "args": _ANY, "context": _OBJECT, "run": _NAME, "id": _NAME}
_OUTCOME = {"status": _TEXT, "error": _TEXT, "result": _ANY}
FINISH = {"attempt": _TEXT, **CALL, **_OUTCOME, "by": _TEXT}
WITHDRAW = {"attempt": _TEXT, **CALL}
RECALL = {"run": _NAME, "calls": _LIST, "since": _TEXT}
PAST_CALL = {"tool": _TEXT, "args": _ANY, "id": _NAME, **_OUTCOME, "time": _TEXT}
DIGEST = {"tools": _LIST, "max_tokens": Kind("an integer", (int,))}


def checked(params: Json, kinds: Mapping[str, Kind]) -> Params:
    """A null is as good as a member left out."""
    if type(params) is not dict:
        raise invalid("Give the members by name, in an object that repeats no key.")
    for key, value in params.items():
        kind = kinds.get(key)
        if kind is None:
            raise invalid(f'"{key[:50]}" is none of: {", ".join(kinds)}.')
        if kind.types and value is not None and type(value) not in kind.types:
            raise invalid(f'"{key}" is {kind.description}.')
    return params


def name_at(params: Params, key: str, *, is_required: bool = False) -> str:
    value = params.get(key)
    name = "" if value is None else str(value)
    if is_required and not name:
        raise invalid(f'"{key}" is missing.')
    return name


def invalid(why: str) -> RpcError:
    return RpcError(INVALID_PARAMS, why)
