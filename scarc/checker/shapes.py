"""Types: what `Tool` declarations and views say about the value at the end of a subject."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

from scarc.checker.suggestion import unknown
from scarc.rules.model import (
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Now,
    Past,
    Step,
    Subject,
    Sum,
    Variable,
)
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


ANY = Shape()
_VIEW_SHAPES = {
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
            fields: dict[str, Shape] = {}
            for one in type.fields:
                if one.key.text in fields:
                    message = f"`{one.key.text}` is declared twice"
                    span = one.key.start, one.key.end
                    problems.append(Problem("duplicate", *span, message, "remove one of the two"))
                shape = declared_shape(one.type, problems)
                fields[one.key.text] = replace(shape, is_optional=one.is_optional)
            return Shape("object", fields)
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
    if len({shape.kind for shape in shapes}) != 1:
        return replace(ANY, is_optional=is_optional)
    fields = {}
    for key in dict.fromkeys(key for shape in shapes for key in shape.fields):
        fields[key] = merged([shape.fields[key] for shape in shapes if key in shape.fields])
    is_closed = all(shape.choices for shape in shapes)
    choices = tuple(dict.fromkeys(c for shape in shapes for c in shape.choices if is_closed))
    return replace(shapes[0], fields=fields, choices=choices, is_optional=is_optional)


@dataclass(frozen=True, slots=True)
class Undeclared:
    """A key that the shape before it lacks."""

    key: str
    owner: Shape


def shape_of(subject: Subject, arguments: Shape) -> Shape | Undeclared:
    match subject.root:
        case None:
            shape = arguments
        case Variable() | Element() | Past():
            shape = ANY
        case Now() | Sum() | Arithmetic():
            shape = Shape("number")
        case Either(alternatives):
            options = [shape_of(option, arguments) for option in alternatives]
            declared = [option for option in options if isinstance(option, Shape)]
            missing = [option for option in options if isinstance(option, Undeclared)]
            # An alternative may name an argument of some other host's tool, but no unknown field.
            if wrong := [one for one in missing if one.owner.view or not declared]:
                return wrong[0]
            shape = merged(declared)
        case _:
            assert_never(subject.root)
    for step in subject.steps:
        following = _after(shape, step)
        if isinstance(following, Undeclared):
            return following
        shape = replace(following, is_optional=True) if shape.is_optional else following
    return shape


def _after(shape: Shape, step: Step) -> Shape | Undeclared:
    if isinstance(step, str):
        if shape.kind == "any":
            return ANY
        return shape.fields.get(step) or Undeclared(step, shape)
    if isinstance(step, Filter):
        return replace(shape, is_list=True)
    if isinstance(step, int) or step is Move.EACH:
        return replace(shape, is_list=False) if shape.is_list else shape
    if step is Move.LOWER and shape.choices:
        return Shape("string", choices=tuple(choice.lower() for choice in shape.choices))
    return _VIEW_SHAPES.get(step, ANY)
