"""Types: what `Tool` declarations and views say about a value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from scarc.checker.suggestion import unknown
from scarc.rules.model import Move
from scarc.rules.views import VIEWS
from scarc.syntax import tree
from scarc.syntax.problem import Problem

TYPE_NAMES = ("string", "number", "bool", "any")

_OTHER_TYPE_NAMES = {"int": "number", "integer": "number", "float": "number", "text": "string"}


@dataclass(frozen=True, slots=True)
class Shape:
    """A list has the shape of its elements, since a rule picks from it."""

    kind: str = "any"
    fields: Mapping[str, Shape] = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    is_list: bool = False
    is_optional: bool = False
    view: Move | None = None  # the view whose fields these are
    result: Shape | None = None  # for a tool's arguments: what the tool gives
    rest: Shape | None = None  # of the values at all other keys, if there may be any
    origin: Literal["arguments", "call", "result"] = "arguments"
    is_assumed: bool = False  # not declared by the library, so that a misfit is only a warning
    declaration: tree.Field | None = field(default=None, compare=False)


ANY = Shape()
VIEW_SHAPES = {
    move: Shape(
        "object",
        {name: Shape(one.type, is_list=one.is_list) for name, one in view.fields.items()},
        is_list=view.gives == "records",
        view=move,
    )
    if view.fields
    else Shape(view.gives)
    for move, view in VIEWS.items()
}


def declared_shape(type: tree.Type, problems: list[Problem]) -> Shape:
    match type:
        case tree.ListType():
            return replace(declared_shape(type.element, problems), is_list=True)
        case tree.ChoiceType():
            return Shape("string", choices=tuple(str(choice.value) for choice in type.choices))
        case tree.Fields():
            fields: dict[str | None, Shape] = {}
            for one in type.fields:
                key = one.key.text if isinstance(one.key, tree.Word) else None
                if key in fields:
                    message = f"`{key or '*'}` is declared twice"
                    span = one.key.start, one.key.end
                    problems.append(Problem("duplicate", *span, message, "remove one of the two"))
                shape = declared_shape(one.type, problems)
                fields[key] = replace(shape, is_optional=one.is_optional, declaration=one)
            named = {key: shape for key, shape in fields.items() if key is not None}
            return Shape("object", named, rest=fields.get(None))
    if type.text in TYPE_NAMES:
        return Shape(type.text)
    message = f"there is no type `{type.text}`"
    meant = _OTHER_TYPE_NAMES.get(type.text.lower(), type.text)
    problems.append(unknown("unknown-name", type, message, meant, TYPE_NAMES))
    return ANY


def tool_shape(tool: tree.Tool, problems: list[Problem]) -> Shape:
    result = declared_shape(tool.result, problems) if tool.result else None
    return replace(declared_shape(tool.fields, problems), result=result)


def merged(shapes: Sequence[Shape]) -> Shape:
    """What holds for a value that has any one of these shapes."""
    if len(shapes) == 1:
        return shapes[0]
    is_optional = any(shape.is_optional for shape in shapes)
    kinds = {shape.kind for shape in shapes}
    if kinds == {"object", "any"}:  # the keys that are known still show a slip
        known = [shape for shape in shapes if shape.fields and not shape.view]
        names = {
            key: replace(ANY, declaration=part.declaration)
            for shape in reversed(known)
            for key, part in shape.fields.items()
        }
        if names:
            return Shape("object", names, is_optional=is_optional, rest=ANY)
    if len(kinds) != 1:
        return replace(ANY, is_optional=is_optional)
    members: dict[str, list[Shape]] = {}
    for shape in shapes:
        for key, part in shape.fields.items():
            members.setdefault(key, []).append(part)
    rests = [shape.rest for shape in shapes if shape.rest]
    is_closed = all(shape.choices for shape in shapes)
    return replace(
        shapes[0],
        fields={key: merged(parts) for key, parts in members.items()},
        choices=tuple(dict.fromkeys(c for shape in shapes for c in shape.choices if is_closed)),
        is_optional=is_optional,
        is_list=any(shape.is_list for shape in shapes),
        rest=merged(rests) if rests else None,
        is_assumed=any(shape.is_assumed for shape in shapes),
    )
