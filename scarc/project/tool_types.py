"""The type of an argument or a result: gathered from its values, or read from a JSON Schema."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from scarc.checker.suggestion import mistyped
from scarc.rules.notation import can_be_key, json_text, key_text
from scarc.rules.values import Json
from scarc.secrets.scrub import has_secret
from scarc.traces.decoding import first, objects_at

_DEEPEST = 12
_MOST_FIELDS = 200
_MOST_SCHEMAS = 5000  # references can make a small schema stand for an endless one
_SCALARS = {str: "string", int: "number", float: "number", bool: "bool"}
_SCHEMA_SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "bool"}
_SCHEMA_TYPES = (*_SCHEMA_SCALARS, "object", "array", "null")
# Any other key, such as a path, an address or an id, is the user's data and not a field's name.
_FIELD_NAME = re.compile(r"[-$@]{0,2}[^\W\d](?:[^\W\d]|-){0,63}\d{0,3}(?:[_-]?[^\W\d]){0,40}")


@dataclass
class Type:
    """Everything that a value has been, or may be."""

    kinds: set[str] = field(default_factory=set)
    choices: dict[str, None] = field(default_factory=dict)  # only a schema can close a choice
    element: Type | None = None
    fields: dict[str, Type] = field(default_factory=dict)
    objects: int = 0
    given: int = 0  # in how many of its parent's objects
    rest: Type | None = None  # of the values whose keys are data, such as ids

    def add(self, value: Json, depth: int = 0) -> None:
        if value is None:
            return
        self.given += 1
        if kind := _SCALARS.get(type(value)):
            self.kinds.add(kind)
        elif depth > _DEEPEST:
            self.kinds.add("any")
        elif isinstance(value, list):
            self.kinds.add("list")
            self.element = self.element or Type()
            for element in value:
                self.element.add(element, depth + 1)
        elif isinstance(value, dict):
            self._add_object(value, depth)

    def _add_object(self, members: dict[str, Json], depth: int) -> None:
        self.kinds.add("object")
        self.objects += 1
        for key, value in members.items():
            if key not in self.fields:
                if len(self.fields) >= _MOST_FIELDS or (depth and not _is_field_name(key)):
                    self.rest = self.rest or Type()
                    self.rest.add(value, depth + 1)
                    continue
                self.fields[key] = Type()
            self.fields[key].add(value, depth + 1)
            if depth and isinstance(value, dict) and key in value.values():  # filed by its own id
                self.rest = self.rest or Type()

    def without_data(self) -> Type:
        """Of gathered values: an object that looks like a map loses all of its keys."""
        element = self.element and self.element.without_data()
        if not (self.rest or self._has_keys_like_data()):
            fields = {key: part.without_data() for key, part in self.fields.items()}
            return replace(self, element=element, fields=fields)
        values = _either([*self.fields.values(), *filter(None, [self.rest])])
        return replace(self, element=element, fields={}, rest=values.without_data())

    def _has_keys_like_data(self) -> bool:
        """Values all alike, at keys that come and go, are capitalised, or hold records."""
        parts = [part for part in self.fields.values() if part.kinds]
        if len(parts) < 2 or any(part.kinds != parts[0].kinds for part in parts):
            return False
        is_unsteady = all(part.given * 2 <= self.objects for part in parts)
        are_records = all(
            one.fields and one.fields.keys() == parts[0].fields.keys() for one in parts
        )
        return is_unsteady or are_records or all(key[:1].isupper() for key in self.fields)

    def include(self, other: Type) -> None:
        """Makes this the type of a value that may be of either."""
        self.kinds |= other.kinds
        self.choices |= other.choices
        self.objects += other.objects
        self.given += other.given
        if other.element:
            self.element = self.element or Type()
            self.element.include(other.element)
        if other.rest:
            self.rest = self.rest or Type()
            self.rest.include(other.rest)
        for key, part in other.fields.items():
            self.fields.setdefault(key, Type()).include(part)

    def text(self) -> str:
        kinds = self.kinds | {"string"} if self.choices else self.kinds
        if len(kinds) != 1:
            return "any"
        if not self.kinds and not any(map(has_secret, self.choices)):
            return " | ".join(map(json_text, self.choices))
        [kind] = kinds
        if kind == "list":
            return f"[{(self.element or Type()).text()}]"
        if kind == "object":
            text = self.fields_text()
            return "any" if text in ("{  }", "{ *: any }") else text
        return kind

    def fields_text(self) -> str:
        fields = [
            f"{key_text(key)}{'?' if part.given < self.objects else ''}: {part.text()}"
            for key, part in self.fields.items()
            if key and can_be_key(key) and not has_secret(key)
        ]
        fields += [f"*: {self.rest.text()}"] if self.rest else []
        return f"{{ {', '.join(fields)} }}"


def _is_field_name(key: str) -> bool:
    return bool(_FIELD_NAME.fullmatch(key))


def type_of_schema(schema: Json) -> Type:
    return _Schemas(schema).type_of(schema, ())


class _Schemas:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._left = _MOST_SCHEMAS

    def type_of(self, schema: Json, around: tuple[int, ...]) -> Type:
        """`around` holds the schemas that this one is inside, so that recursion ends."""
        self._left -= 1
        is_endless = id(schema) in around or len(around) > 2 * _DEEPEST or self._left < 0
        if not isinstance(schema, dict) or is_endless:
            return Type({"any"})
        around += (id(schema),)
        parts = objects_at(schema, "allOf")
        if isinstance(schema.get("$ref"), str):
            parts.append(self._referred(schema["$ref"]))
        types = [self.type_of(part, around) for part in parts]
        if options := objects_at(schema, "anyOf", "oneOf"):
            types.append(_either([self.type_of(option, around) for option in options]))
        if first(schema, "type", "properties", "items", "enum", "const") is not None:
            types.append(self._own_type(schema, around))
        return _both(types)

    def _own_type(self, schema: dict[str, Json], around: tuple[int, ...]) -> Type:
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if isinstance(values, list) and values:
            result = Type(choices={value: None for value in values if isinstance(value, str)})
            for value in values:
                result.add(None if isinstance(value, str) else value)
            result.given = 0
            return result
        named = schema.get("type") or ("array" if "items" in schema else "object")
        names = [_meant(name, schema) for name in (named if isinstance(named, list) else [named])]
        return _either([self._named(name, schema, around) for name in names if name != "null"])

    def _named(self, name: str, schema: dict[str, Json], around: tuple[int, ...]) -> Type:
        if name == "array":
            return Type({"list"}, element=self.type_of(schema.get("items"), around))
        if name != "object":
            return Type({_SCHEMA_SCALARS.get(name, "any")})
        result = Type({"object"}, objects=1)
        if others := schema.get("additionalProperties"):
            result.rest = self.type_of(others, around)
        properties, required = schema.get("properties"), schema.get("required")
        for key, part in properties.items() if isinstance(properties, dict) else ():
            result.fields[key] = self.type_of(part, around)
            is_required = isinstance(required, list) and key in required
            result.fields[key].given = int(is_required and not _may_be_null(part))
        return result

    def _referred(self, reference: str) -> Json:
        """Only within the schema: nothing is fetched."""
        start, *steps = reference.split("/")
        found = self._root if start == "#" else None
        for step in steps:
            found = first(found, step.replace("~1", "/").replace("~0", "~"))
        return found


def _meant(name: Json, schema: dict[str, Json]) -> str:
    """The type that a name stands for, where it is misspelled or another language's, as `dict`."""
    written = str(name).lower()
    if written in _SCHEMA_TYPES:
        return written
    implied = "object" if "properties" in schema else "array" if "items" in schema else written
    return mistyped(written, _SCHEMA_TYPES) or implied


def _may_be_null(schema: Json) -> bool:
    named = [first(option, "type") for option in [schema, *objects_at(schema, "anyOf", "oneOf")]]
    return any(name == "null" or (isinstance(name, list) and "null" in name) for name in named)


def _either(types: list[Type]) -> Type:
    result = Type()
    for one in types:
        result.include(one)
    return result


def _both(types: list[Type]) -> Type:
    """Objects pool their fields; of anything else, the first that says something is kept."""
    objects = [one for one in types if one.fields]
    if len(objects) < 2:
        telling = objects or [one for one in types if one.kinds != {"any"}]
        return telling[0] if telling else Type({"any"})
    result = Type({"object"}, objects=1)
    for one in objects:
        for key, part in one.fields.items():
            part.given = int(part.given >= one.objects)
            result.fields[key] = part if part.given else result.fields.get(key, part)
    return result
