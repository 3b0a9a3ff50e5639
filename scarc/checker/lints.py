"""Tests that are well formed, yet do not fit what a tool declares or a view gives."""

from collections.abc import Iterator, Mapping

from scarc.checker.lowering import Binding, Lowering
from scarc.checker.operand_lints import lint_operand
from scarc.checker.scope import Scope, Undeclared
from scarc.checker.shapes import Shape
from scarc.checker.suggestion import mistyped, unknown
from scarc.checker.time_lints import lint_times
from scarc.rules.model import (
    ORDER_OPS,
    Arithmetic,
    Element,
    Move,
    Past,
    Subject,
    Sum,
    Test,
    Variable,
    constants_of,
    terms_of,
)
from scarc.rules.notation import json_text, key_text, subject_text, tools_text
from scarc.rules.values import number_of
from scarc.rules.views import field_at
from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem, warning

_NO_NUMBER = "blocks all text that spells no number"
_LACKS = {
    "arguments": ("unknown-argument", "the tool declares no argument"),
    "call": ("unknown-field", "a call has no field"),
    "result": ("unknown-field", "the declared result has no field"),
}


def lint_lowered(lowering: Lowering, scope: Scope) -> Iterator[Problem]:
    """Of a let that it uses, only what the rule's arguments add to the let's own diagnostics."""
    lets = lowering.used
    patterned = {test.subject for test, _ in lowering.tests if test.op == "matches"}
    for test, node, within in [*((*pair, ()) for pair in lowering.tests), *lowering.filtered]:
        found = list(_lint_test(test, node, scope, within, lets))
        if test.subject in patterned:  # which may leave only numbers
            found = [problem for problem in found if not problem.message.endswith(_NO_NUMBER)]
        if found and isinstance(node, tree.LetName):
            at_the_let = set(_lint_test(test, node, Scope(scope.catalog), within, lets))
            found = [problem for problem in found if problem not in at_the_let]
        yield from found


def lint_subject(
    subject: Subject, node: tree.Node, scope: Scope, lets: Mapping[str, Binding]
) -> Iterator[Problem]:
    """Its keys, and the terms of an amount. The tests in its filters are linted on their own."""
    shape = scope.shape_of(subject)
    if isinstance(shape, Undeclared):
        values = (let.value for let in lets.values() if isinstance(let.value, Subject))
        if all(Scope(scope.catalog).shape_of(value) != shape for value in values):
            yield _undeclared(shape, node, subject, scope)
    elif isinstance(subject.root, Sum | Arithmetic):
        for term in terms_of(subject.root):
            yield from lint_subject(term, node, scope, lets)
            if _is_no_number(scope.known_shape(term)):
                message = f"`{subject_text(term)}` is never a number, so this is always undecided"
                yield warning("type", node, message, "name a number, or count with `len(…)`")


def _lint_test(
    test: Test,
    node: tree.Test | tree.LetName,
    outer: Scope,
    within: tuple[Subject, ...],
    lets: Mapping[str, Binding],
) -> Iterator[Problem]:
    scope = outer.inside(within)
    if within and _reads_a_key_of_a_map(test, scope.element):
        yield _filter_on_map(within[0], node)
        return
    left, right = (node.subject, node.operand) if isinstance(node, tree.Test) else (node, node)
    yield from lint_subject(test.subject, left, scope, lets)
    if isinstance(node, tree.Test):
        yield from lint_times(
            test, node, is_of_calls=bool(within) and scope.element.origin == "call"
        )
    if isinstance(test.operand, Subject):
        yield from lint_subject(test.operand, right or node, scope, lets)
        yield from _two_subjects(test, test.operand, node, scope)
    if isinstance(shape := scope.shape_of(test.subject), Shape):
        yield from (_as_sure_as(shape, one) for one in _against_shape(test, node, shape))
        if isinstance(node, tree.Test):
            yield from lint_operand(test, node)


def _as_sure_as(shape: Shape, problem: Problem) -> Problem:
    return problem._replace(severity="warning") if shape.is_assumed else problem


def _undeclared(missing: Undeclared, node: tree.Node, subject: Subject, scope: Scope) -> Problem:
    key, owner = missing
    words = [n for n in _outside_filters(node) if isinstance(n, tree.Word) and n.text == key]
    if owner.view:
        code, lacks = "unknown-field", f"`{owner.view.value}` gives no field"
    elif owner.kind == "object":
        code, lacks = _LACKS[owner.origin]
    else:
        code, lacks = "unknown-field", f"a {owner.kind} has no field"
    place, message = words[0] if words else node, f"{lacks} `{key}`"
    problem = unknown(code, place, message, key, owner.fields, key_text)
    if meant := _one_step_away(missing, subject, scope):
        fix = Fix(f"Change to `{meant}`", place.start, place.end, meant)
        problem = problem._replace(help=f"did you mean `{meant}`?", fix=fix)
    elif owner.is_assumed and owner.origin == "arguments" and not problem.fix:
        problem = problem._replace(help=f"{problem.help}; or declare your own tool with `Tool`")
    return _as_sure_as(owner, problem if words else problem._replace(fix=None))


def _one_step_away(missing: Undeclared, subject: Subject, scope: Scope) -> str | None:
    """For a key that lacks the `.` of a filter's element, or the `.args` of a call."""
    key, owner = missing
    if owner.origin == "call":
        args, result = owner.fields["args"].fields, owner.fields["result"].fields
        holder = "result" if key in result and key not in args else "args"
        is_there = key in owner.fields[holder].fields or not owner.fields[holder].fields
        return f"{holder}.{key_text(key)}" if is_there and not mistyped(key, owner.fields) else None
    is_bare = subject.root is None and subject.steps[0] == key
    return "." + key_text(key) if is_bare and key in scope.element.fields else None


def _outside_filters(node: tree.Node) -> Iterator[tree.Node]:
    yield node
    for child in tree.children(node):
        if not isinstance(child, tree.Filter):
            yield from _outside_filters(child)


def _reads_a_key_of_a_map(test: Test, element: Shape) -> bool:
    values = element.rest.fields if element.rest else {}
    sides = [side for side in (test.subject, test.operand) if isinstance(side, Subject)]
    keys = [side.steps[0] for side in sides if isinstance(side.root, Element) and side.steps]
    return any(key in values and key not in element.fields for key in keys)


def _filter_on_map(subject: Subject, node: tree.Node) -> Problem:
    message = "this filters a map, which is one element: the test sees none of its values"
    advice = "name the entry by its key, as in `map.some_key.id`"
    if isinstance(subject.root, Past):
        advice = f"`seen({tools_text(subject.root)})[…]` goes through each object in a result"
    return warning("filter-on-map", node, message, advice)


def _two_subjects(test: Test, right: Subject, node: tree.Node, scope: Scope) -> Iterator[Problem]:
    ours, theirs = scope.known_shape(test.subject), scope.known_shape(right)
    if theirs.view:
        yield _view_as_text(right, node, theirs)
    elif test.op in ORDER_OPS:
        yield from (_as_sure_as(theirs, one) for one in _ordering(right, test.op, node, theirs))
    elif test.op in ("==", "!=") and _never_alike(ours, theirs):
        message = f"`{subject_text(test.subject)}` is never equal to `{subject_text(right)}`"
        yield warning("type", node, message, "their declarations have no value in common")


def _never_alike(one: Shape, other: Shape) -> bool:
    if one.choices and other.choices:
        return not set(one.choices) & set(other.choices)
    return any(a.kind == "number" and _is_wordy(b) for a, b in ((one, other), (other, one)))


def _view_as_text(subject: Subject, node: tree.Node, shape: Shape) -> Problem:
    message = f"`{subject_text(subject)}` is no text: this tests each of its fields in turn"
    return warning(
        "type", node, message, f"name the one that is meant: .{', .'.join(shape.fields)}"
    )


def _is_no_number(shape: Shape) -> bool:
    return shape.kind == "bool" or bool(shape.view) or _is_wordy(shape)


def _against_shape(test: Test, node: tree.Test | tree.LetName, shape: Shape) -> Iterator[Problem]:
    operand = test.operand
    if shape.view and test.op != "exists":
        yield _view_as_text(test.subject, node, shape)
    elif isinstance(operand, Variable):
        return
    elif test.op in ORDER_OPS:
        yield from _ordering(test.subject, test.op, node, shape)
    elif test.op in ("==", "!=", "in"):
        texts = [value for value in constants_of(operand) if isinstance(value, str)]
        if impossible := [text for text in texts if not _can_be(test.subject, shape, text)]:
            literals = {n.value: n for n in tree.walk(node) if isinstance(n, tree.Literal)}
            for text in impossible:
                problem = _never_equal(test.subject, shape, text, literals.get(text, node))
                yield problem if text in literals else problem._replace(fix=None)


def _ordering(subject: Subject, op: str, node: tree.Node, shape: Shape) -> Iterator[Problem]:
    if shape.kind not in ("bool", "string"):
        return
    name = subject_text(subject)
    if shape.kind == "bool" or _is_wordy(shape):
        message = f"`{name}` is never a number, so `{op}` cannot order it"
        yield Problem("type", node.start, node.end, message, "use `==` or `in`")
    elif not shape.choices:
        message = f"`{name}` is text, and this test {_NO_NUMBER}"
        advice = f"for its length, write `len({name})`; for a date, `time({name})`"
        yield warning("type", node, message, advice)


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
