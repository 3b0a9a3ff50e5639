"""The type of a subject, given a rule's arguments, the run's tools and the filters around it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, assert_never

from scarc.checker.catalog import Catalog
from scarc.checker.shapes import ANY, VIEW_SHAPES, Shape, merged
from scarc.checker.suggestion import mistyped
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

_NUMBER = Shape("number")


class Undeclared(NamedTuple):
    """A key that the shape before it lacks."""

    key: str
    owner: Shape


class Scope(NamedTuple):
    catalog: Catalog
    arguments: Shape = ANY
    element: Shape = ANY  # what `.` is

    def inside(self, filtered: Iterable[Subject]) -> Scope:
        """Within filters on these subjects, outermost first."""
        scope = self
        for subject in filtered:
            scope = scope._replace(element=replace(scope.known_shape(subject), is_list=False))
        return scope

    def known_shape(self, subject: Subject) -> Shape:
        shape = self.shape_of(subject)
        return shape if isinstance(shape, Shape) else ANY

    def shape_of(self, subject: Subject) -> Shape | Undeclared:
        shape = self._root(subject)
        for step in subject.steps:
            if isinstance(shape, Undeclared):
                break
            shape = _after(shape, step)
        return shape

    def _root(self, subject: Subject) -> Shape | Undeclared:
        match root := subject.root:
            case None:
                return self.arguments
            case Variable():
                return ANY
            case Element():
                return self.element
            case Past():
                tools = self.catalog.shapes(root)
                return _objects_seen(tools) if root.name == "seen" else _calls(root, tools)
            case Now() | Sum() | Arithmetic():
                return _NUMBER
            case Either(alternatives):
                options = list(map(self.shape_of, alternatives))
                declared = [option for option in options if isinstance(option, Shape)]
                missing = [option for option in options if isinstance(option, Undeclared)]
                # An alternative may name an argument of another host's tool, but no unknown field.
                wrong = [one for one in missing if one.owner.view or not declared]
                return wrong[0] if wrong else merged(declared)
            case _:
                assert_never(root)


def _calls(past: Past, tools: list[Shape]) -> Shape:
    fields = {
        "tool": Shape("string", choices=() if past.tool_patterns else past.tools),
        "args": replace(merged(tools), result=None),
        "result": replace(merged([tool.result or ANY for tool in tools]), origin="result"),
        "error": Shape("string"),
        "time": _NUMBER,
        "step": _NUMBER,
        "same": Shape("bool"),
    }
    return Shape("object", fields, is_list=True, origin="call")


def _objects_seen(tools: list[Shape]) -> Shape:
    parts = [part for tool in tools for part in _parts(tool.result or ANY)]
    objects = [part for part in parts if part.fields]
    if not objects:
        return replace(ANY, is_list=True)
    # What is not declared may hold any objects, so then this says only what is likely.
    is_partial = any(part.kind == "any" for part in parts)
    is_open = is_partial or any(part.rest for part in objects)
    shape = merged([replace(part, rest=None, is_optional=False) for part in objects])
    rest = ANY if is_open else None
    return replace(shape, is_list=True, origin="result", rest=rest, is_assumed=is_partial)


def _parts(shape: Shape) -> Iterator[Shape]:
    yield shape
    for part in [*shape.fields.values(), *filter(None, [shape.rest])]:
        yield from _parts(part)


def _after(shape: Shape, step: Step) -> Shape | Undeclared:
    if isinstance(step, Filter):
        return replace(shape, is_list=True)
    if isinstance(step, int) or step is Move.EACH:
        return replace(shape, is_list=False) if shape.is_list else shape
    if isinstance(step, str):
        return _member(shape, step)
    if step is Move.LOWER and shape.choices:
        choices = tuple(choice.lower() for choice in shape.choices)
        return replace(shape, choices=choices, is_list=False)
    viewed = VIEW_SHAPES.get(step, ANY)
    return replace(viewed, is_optional=True) if shape.is_optional else viewed


def _member(owner: Shape, key: str) -> Shape | Undeclared:
    member = ANY if owner.kind == "any" else owner.fields.get(key)
    if member is None and owner.rest:
        if mistyped(key, owner.fields):
            return Undeclared(key, replace(owner, is_assumed=True))
        member = owner.rest
    if member is None:
        return Undeclared(key, owner)
    is_of_result = owner.origin == "result"
    if not (owner.is_optional or owner.is_assumed or is_of_result):
        return member
    return replace(
        member,
        is_optional=member.is_optional or owner.is_optional,
        is_assumed=member.is_assumed or owner.is_assumed,
        origin="result" if is_of_result else member.origin,
    )
