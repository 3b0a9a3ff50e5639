"""Arguments as a tool will get them, where only its JSON Schema is known."""

import json
from collections.abc import Iterator, Mapping
from functools import reduce

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json

_COMBINING = frozenset({"$ref", "allOf", "anyOf", "oneOf"})


def with_defaults(args: Json, schema: Json) -> Json:
    """Fills in a JSON Schema's defaults at every level. Neither input is changed.

    Where a list or an object is due and JSON text of one is given, it is decoded, as servers do.
    """
    return _filled(args, [schema], schema, 0) if isinstance(args, Mapping) else args


def admits_object(schema: Json, root: Json) -> bool:
    kinds = _all_kinds([schema], root)
    return not kinds or "object" in kinds


def _filled(value: Json, schemas: list[Json], root: Json, depth: int) -> Json:
    if depth > MAX_DEPTH or (isinstance(value, list) and not any(map(_may_change, value))):
        return value
    if isinstance(value, str):
        if not _wants_container(schemas, root):
            return value
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return value
    parts = list(_applicable(schemas, value, root))
    if not parts:
        return value
    if isinstance(value, list):
        return [
            _filled(element, [_item_schema(part, index) for part in parts], root, depth + 1)
            if _may_change(element)
            else element
            for index, element in enumerate(value)
        ]
    filled = {
        key: _filled(member, [_member_schema(part, key) for part in parts], root, depth + 1)
        if _may_change(member)
        else member
        for key, member in value.items()
    }
    for part in parts:
        for key, schema in _mapping(part.get("properties")).items():
            if (
                _left_out(key, filled, schema, root)
                and (default := _default(schema, root)) is not None
            ):
                filled[key] = default
    return filled


def _may_change(value: Json) -> bool:
    if isinstance(value, str):
        return value.lstrip()[:1] in ("[", "{")
    return isinstance(value, (dict, list, Mapping))


def _left_out(key: str, members: Mapping[str, Json], schema: Json, root: Json) -> bool:
    """A server that does not refuse a null where none is allowed takes it for an absent value."""
    if members.get(key, "") is not None:
        return key not in members
    kinds = _all_kinds([schema], root)
    return bool(kinds) and "null" not in kinds


def _default(schema: Json, root: Json) -> Json:
    """An object given as a default has defaults of its own, which are followed one level."""
    parts = list(_applicable([schema], None, root))
    default = next((part["default"] for part in parts if "default" in part), None)
    if not isinstance(default, Mapping):
        return default
    inner = {
        key: member["default"]
        for part in _applicable([schema], default, root)
        for key, member in _mapping(part.get("properties")).items()
        if _mapping(member).get("default") is not None
    }
    return {**inner, **default}


def _applicable(schemas: list[Json], value: Json, root: Json) -> Iterator[Mapping[str, Json]]:
    """The schemas and all that they refer to. Of a union: the first branch that fits `value`.

    With a `value` of None, every branch.
    """
    pending, seen = schemas[::-1], set()
    while pending:
        schema = pending.pop()
        if not isinstance(schema, Mapping) or id(schema) in seen:
            continue
        seen.add(id(schema))
        yield schema
        if _COMBINING.isdisjoint(schema):
            continue
        branches = _list(schema.get("anyOf")) + _list(schema.get("oneOf"))
        if value is not None:
            branches = [one for one in branches if _fits(value, _target(one, root) or one)][:1]
        pending += [_target(schema, root), *_list(schema.get("allOf")), *branches]


def _fits(value: Json, schema: Json) -> bool:
    schema = _mapping(schema)
    kinds = _kinds(schema)
    if kinds and ("array" if isinstance(value, list) else "object") not in kinds:
        return False
    if isinstance(value, list):
        return True
    for key, member in _mapping(schema.get("properties")).items():
        choices = [member["const"]] if "const" in _mapping(member) else _mapping(member).get("enum")
        if key in value and isinstance(choices, list) and value[key] not in choices:
            return False
    return all(str(key) in value for key in _list(schema.get("required")))


def _wants_container(schemas: list[Json], root: Json) -> bool:
    kinds = _all_kinds(schemas, root)
    return "string" not in kinds and ("array" in kinds or "object" in kinds)


def _all_kinds(schemas: list[Json], root: Json) -> list[Json]:
    return [kind for part in _applicable(schemas, None, root) for kind in _kinds(part)]


def _target(schema: Json, root: Json) -> Json:
    """What a `$ref` within the document points to."""
    pointer = _mapping(schema).get("$ref")
    if not isinstance(pointer, str) or not pointer.startswith("#"):
        return None
    return reduce(_step, pointer.split("/")[1:], root)


def _step(schema: Json, step: str) -> Json:
    if isinstance(schema, list):
        schema = {str(index): element for index, element in enumerate(schema)}
    return _mapping(schema).get(step.replace("~1", "/").replace("~0", "~"))


def _member_schema(schema: Mapping[str, Json], key: str) -> Json:
    return _mapping(schema.get("properties")).get(key, schema.get("additionalProperties"))


def _item_schema(schema: Mapping[str, Json], index: int) -> Json:
    leading = _list(schema.get("prefixItems")) or _list(schema.get("items"))
    return leading[index] if index < len(leading) else schema.get("items")


def _kinds(schema: Mapping[str, Json]) -> list[Json]:
    kind = schema.get("type")
    return [kind] if isinstance(kind, str) else _list(kind)


# Schemas come from servers, so any part may have the wrong type.
def _mapping(value: Json) -> Mapping[str, Json]:
    return value if type(value) is dict or (value and isinstance(value, Mapping)) else {}


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
