"""Tests that are well formed, yet do not fit what a tool declares or a view gives."""

from collections.abc import Iterator, Sequence

from scarc.checker.lowering import Written
from scarc.checker.operand_lints import lint_operand
from scarc.checker.shapes import Shape, Undeclared, shape_of
from scarc.checker.suggestion import unknown
from scarc.rules.model import (
    ORDER_OPS,
    Move,
    Subject,
    Test,
    Variable,
    constants_of,
)
from scarc.rules.notation import json_text, key_text, subject_text
from scarc.rules.values import number_of
from scarc.rules.views import field_at
from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem, warning


def lint_tests(tests: Sequence[Written], arguments: Shape) -> Iterator[Problem]:
    for test, node in tests:
        shape = shape_of(test.subject, arguments)
        if isinstance(shape, Undeclared):
            yield _undeclared(shape, node)
            continue
        yield from _against_shape(test, node, shape)
        if isinstance(node, tree.Test):
            yield from lint_operand(test, node)


def _undeclared(missing: Undeclared, node: tree.Test | tree.LetName) -> Problem:
    key, owner = missing.key, missing.owner
    words = [n for n in tree.walk(node) if isinstance(n, tree.Word) and n.text == key]
    if owner.view:
        code, message = "unknown-field", f"`{owner.view.value}` gives no field `{key}`"
    elif owner.kind == "object":
        code, message = "unknown-argument", f"the tool declares no argument `{key}`"
    else:
        code, message = "unknown-field", f"a {owner.kind} has no field `{key}`"
    problem = unknown(code, words[0] if words else node, message, key, owner.fields, key_text)
    return problem if words else problem._replace(fix=None)


def _against_shape(test: Test, node: tree.Test | tree.LetName, shape: Shape) -> Iterator[Problem]:
    operand = test.operand
    if shape.view and test.op != "exists":
        name, fields = subject_text(test.subject), ", .".join(shape.fields)
        message = f"`{name}` is no text: this tests each of its fields in turn"
        yield warning("type", node, message, f"name the one that is meant: .{fields}")
    elif isinstance(operand, Variable):
        return
    elif test.op in ORDER_OPS:
        yield from _ordering(test, node, shape)
    elif test.op in ("==", "!=", "in"):
        texts = [value for value in constants_of(operand) if isinstance(value, str)]
        if impossible := [text for text in texts if not _can_be(test.subject, shape, text)]:
            literals = {n.value: n for n in tree.walk(node) if isinstance(n, tree.Literal)}
            for text in impossible:
                problem = _never_equal(test.subject, shape, text, literals.get(text, node))
                yield problem if text in literals else problem._replace(fix=None)


def _ordering(test: Test, node: tree.Node, shape: Shape) -> Iterator[Problem]:
    if shape.kind not in ("bool", "string"):
        return
    name = subject_text(test.subject)
    if shape.kind == "bool" or _is_wordy(shape):
        message = f"`{name}` is never a number, so `{test.op}` cannot order it"
        yield Problem("type", node.start, node.end, message, "use `==` or `in`")
    elif not shape.choices:
        message = f"`{name}` is text, and this test blocks all text that spells no number"
        yield warning("type", node, message, f"for its length, write `len({name})`")


def _can_be(subject: Subject, shape: Shape, text: str) -> bool:
    if shape.choices:
        return text in shape.choices
    if shape.kind == "number":
        return number_of(text) is not None
    if shape.kind == "bool":
        return text in ("true", "false")
    return _as_the_view_gives(subject, text) == text


def _never_equal(subject: Subject, shape: Shape, text: str, place: tree.Node) -> Problem:
    name, never = subject_text(subject), f"is never {json_text(text)}"
    if shape.choices:
        return unknown("unknown-choice", place, f"`{name}` {never}", text, shape.choices, json_text)
    if shape.kind == "number":
        message = f"`{name}` is a number, and {never}"
        return Problem("type", place.start, place.end, message, "compare it with a number")
    if shape.kind == "bool":
        message = f"`{name}` is true or false, and {never}"
        return Problem("type", place.start, place.end, message, "write `true` or `false`")
    meant = json_text(_as_the_view_gives(subject, text))
    fix = Fix(f"Change to {meant}", place.start, place.end, meant)
    message = f"`{name}` {never}: the view changes the letter case"
    return warning("wrong-case", place, message, f"write {meant}", fix)


def _is_wordy(shape: Shape) -> bool:
    return bool(shape.choices) and all(number_of(choice) is None for choice in shape.choices)


def _as_the_view_gives(subject: Subject, value: str) -> str:
    if (field := field_at(subject.steps)) and field.case:
        return field.case(value)
    steps = tuple(s for s in subject.steps if s is not Move.EACH and not isinstance(s, int))
    return value.lower() if steps[-1:] == (Move.LOWER,) and Move.PATH not in steps else value
