"""Arguments as pydantic hands them to a tool, under the names that its schema gives them.

Hosts show a gate what the model sent. The tool runs on something else: defaults are filled in,
aliases resolved and values converted. A rule must judge the latter.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any, cast

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json

_SCALARS = frozenset({str, int, float, bool, type(None)})


def validated(args: Json, models: Iterable[object]) -> BaseModel | None:
    """By the first pydantic model that accepts them. None if none does."""
    for model in models:
        if isinstance(model, type) and hasattr(model, "__pydantic_validator__"):
            try:  # on a copy, since a validator may edit its input
                return cast(type[BaseModel], model).model_validate(_copy(args))
            except Exception:
                continue  # the host will meet the same error, and report it
    return None


def _copy(value: Json) -> Json:
    """`deepcopy`, which is several times slower on JSON."""
    if type(value) is dict:
        return {key: part if type(part) in _SCALARS else _copy(part) for key, part in value.items()}
    if type(value) is list:
        return [part if type(part) in _SCALARS else _copy(part) for part in value]
    return deepcopy(value)


def as_json(value: Any, depth: int = 0) -> Json:
    """Unlike `model_dump`, this leaves out no excluded field and masks no secret."""
    kind: type = type(value)
    if kind in _SCALARS or depth > MAX_DEPTH:
        return value
    if kind is not dict and kind is not list:
        if (names := _schema_names(kind)) is None:
            return _other_as_json(value, depth)
        if getattr(kind, "__pydantic_root_model__", False):
            return as_json(value.root, depth)
        members = {shown: getattr(value, name) for name, shown in names}
        value = (getattr(value, "__pydantic_extra__", None) or {}) | members
    depth += 1
    if kind is list:
        return [part if type(part) in _SCALARS else as_json(part, depth) for part in value]
    return {
        key: part if type(part) in _SCALARS else as_json(part, depth) for key, part in value.items()
    }


def _other_as_json(value: object, depth: int) -> Json:
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return as_json(value.get_secret_value(), depth)
    if isinstance(value, Mapping):
        return as_json(dict(value), depth)
    if isinstance(value, list | tuple | set | frozenset):
        return as_json(list(value), depth)
    if isinstance(value, bytes | Iterator):
        return value  # reading an iterator would leave the tool nothing
    return to_jsonable_python(value, fallback=str, inf_nan_mode="constants")


@lru_cache(maxsize=4096)
def _schema_names(kind: type) -> list[tuple[str, str]] | None:
    """The fields of a model or a dataclass, each with its name in the schema."""
    fields: dict[str, FieldInfo] = getattr(kind, "__pydantic_fields__", {})
    if issubclass(kind, BaseModel):
        names = list(fields)
    elif dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    else:
        return None
    return [(name, _schema_name(name, fields.get(name))) for name in names]


def _schema_name(name: str, field: FieldInfo | None) -> str:
    alias = field and field.validation_alias
    return next((one for one in getattr(alias, "choices", [alias]) if isinstance(one, str)), name)
