"""Arguments as pydantic hands them to a tool, under the names that its schema gives them.

Hosts show a gate what the model sent. The tool runs on something else: defaults are filled in,
aliases resolved and values converted. A rule must judge the latter.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json

_SCALARS = frozenset({str, int, float, bool, type(None)})


def validated(args: Json, models: Iterable[object]) -> BaseModel | None:
    """By the first pydantic model that accepts them. None if none does."""
    for model in models:
        if isinstance(model, type) and issubclass(model, BaseModel):
            with suppress(Exception):  # the host will meet the same error, and report it
                return model.model_validate(deepcopy(args))  # a validator may edit its input
    return None


def as_json(value: Any, depth: int = 0) -> Json:
    """Unlike `model_dump`, this leaves out no excluded field and masks no secret."""
    if type(value) in _SCALARS or isinstance(value, bytes) or depth > MAX_DEPTH:
        return value
    if isinstance(value, BaseModel) and type(value).__pydantic_root_model__:
        return as_json(dict(value)["root"], depth)
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return as_json(value.get_secret_value(), depth)
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        value = _members(value)
    if isinstance(value, Mapping):
        return {key: as_json(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_json(part, depth + 1) for part in value]
    if isinstance(value, Iterator):
        return value  # reading it would leave the tool nothing
    return to_jsonable_python(value, fallback=str, inf_nan_mode="constants")


def _members(value: Any) -> dict[str, Any]:
    fields: dict[str, FieldInfo] = getattr(type(value), "__pydantic_fields__", {})
    if isinstance(value, BaseModel):
        extra, names = value.model_extra or {}, list(fields)
    else:
        extra, names = {}, [field.name for field in dataclasses.fields(value)]
    return extra | {_schema_name(name, fields.get(name)): getattr(value, name) for name in names}


def _schema_name(name: str, field: FieldInfo | None) -> str:
    alias = field and field.validation_alias
    return next((one for one in getattr(alias, "choices", [alias]) if isinstance(one, str)), name)
