"""Negated tests that are true for more calls, or for fewer, than their author meant."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from scarc.checker.lowering import Written
from scarc.checker.scope import Scope
from scarc.checker.shapes import Shape
from scarc.rules.model import And, Move, Not, Or, Past, Predicate, Subject, Test
from scarc.rules.notation import subject_text
from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem, warning


def lint_negations(
    condition: Predicate, tests: Sequence[Written], scope: Scope
) -> Iterator[Problem]:
    nodes = dict(reversed(tests))
    for test, is_negated, handled in _in_context(condition, False, frozenset()):
        node = nodes.get(test)
        if node is None or test.op == "exists" or is_negated == (test.op == "!="):
            continue
        if Move.EACH in test.subject.steps:
            yield from _loose_allow_list(test, node)
        elif _may_be_absent(test.subject, scope, handled):
            yield _negated_optional(test.subject, node)


def _in_context(
    predicate: Predicate, is_negated: bool, handled: frozenset[Subject]
) -> Iterator[tuple[Test, bool, frozenset[Subject]]]:
    """Each test, whether it is negated, and the arguments whose absence the author has handled."""
    if isinstance(predicate, Test):
        yield predicate, is_negated, handled
    elif isinstance(predicate, Not):
        yield from _in_context(predicate.part, not is_negated, handled)
    elif isinstance(predicate, And | Or):
        is_conjunction = isinstance(predicate, And) != is_negated
        for part in predicate.parts:
            test = part.part if isinstance(part, Not) else part
            if isinstance(test, Test):
                is_positive = (is_negated == isinstance(part, Not)) != (test.op == "!=")
                if test.op == "exists" or (is_conjunction and is_positive):
                    handled |= {_argument(test.subject)}
        for part in predicate.parts:
            yield from _in_context(part, is_negated, handled)
    else:
        assert_never(predicate)


def _argument(subject: Subject) -> Subject:
    """The subject up to its first view."""
    views = [at for at, step in enumerate(subject.steps) if isinstance(step, Move)]
    return Subject(subject.steps[: min(views, default=None)], subject.root)


def _may_be_absent(subject: Subject, scope: Scope, handled: frozenset[Subject]) -> bool:
    """A required key is there wherever the object that holds it is, and so a sibling of it."""
    argument = _argument(subject)
    if isinstance(argument.root, Past):  # there, what is not known is meant to block
        return False
    shape = scope.shape_of(argument)
    if not isinstance(shape, Shape) or not shape.is_optional or argument in handled:
        return False
    if shape.is_assumed and scope.arguments.rest:  # the tool may well be another of that name
        return False
    owner = Subject(argument.steps[:-1], argument.root)
    if not owner.steps:
        return True
    around = scope.shape_of(owner)
    field = around.fields.get(str(argument.steps[-1])) if isinstance(around, Shape) else None
    if field is None or field.is_optional:
        return True
    owners = {Subject(one.steps[: len(owner.steps)], one.root) for one in handled}
    return _may_be_absent(owner, scope, handled | owners)


def _negated_optional(subject: Subject, node: tree.Node) -> Problem:
    argument = _argument(subject)
    name = subject_text(argument if argument.steps else subject)
    message = f"`{name}` is optional, and this test is true when it is left out"
    advice = f"put `{name} exists and` before it, or `not ({name} exists) or` if that is meant"
    return warning("negated-optional", node, message, advice)


def _loose_allow_list(test: Test, node: tree.Node) -> Iterator[Problem]:
    """Elsewhere, as in `not (flags[*] == "-n")`, one element is meant to let the call through."""
    steps = tuple(step for step in test.subject.steps if step is not Move.LOWER)
    if steps[-2:] == ("tables", Move.EACH) and test.op in ("in", "==", "like", "matches"):
        element, whole = "table", "statement"
    elif test.op == "under":
        element, whole = "path", "call"
    else:
        return
    message = f"one allowed {element} lets the whole {whole} through"
    advice = f"drop the `[*]`: then the rule blocks if any {element} is outside the list"
    stars = [one for one in tree.walk(node) if isinstance(one, tree.Index) and one.position is None]
    fix = Fix("Drop the `[*]`", stars[0].start, stars[0].end, "") if len(stars) == 1 else None
    yield warning("loose-allow-list", node, message, advice, fix)
