"""What one test says about one scalar. The gate, prover and learner all rest on this."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias, assert_never

from scarc.rules.model import (
    ORDER_OPS,
    Constant,
    Element,
    Move,
    Subject,
    Test,
    Truth,
    Variable,
    is_list,
    routes,
)
from scarc.rules.notation import subject_text
from scarc.rules.numbers import comparable
from scarc.rules.patterns import glob_regex, searcher
from scarc.rules.reading import Reading
from scarc.rules.values import (
    Json,
    Outcome,
    Undecided,
    Unreadable,
    Unsupplied,
    number_of,
    text_of,
    truth_of,
)
from scarc.rules.views import views_after_key
from scarc.rules.views.path import (
    depends_on_context,
    is_under,
    is_under_any,
    path_glob_regex,
    resolve_operand,
)

# The scalar is None where it is absent, and may be Undecided.
Judge: TypeAlias = Callable[[Json, Reading], Outcome]

ORDERS: dict[str, Callable[[Json, Json], bool]] = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
PATH_OPS = frozenset({"==", "!=", "in", "like", "under"})


@lru_cache(maxsize=1024)
def is_path(subject: Subject) -> bool:
    """Whether the subject is a `path` view, so that its operands are resolved as paths."""
    return all(_last_view(route) is Move.PATH for route in routes(subject))


def _last_view(route: Subject) -> object:
    kept = [s for s in route.steps if type(s) in (str, Move) and s not in (Move.LOWER, Move.EACH)]
    return kept[-1] if kept else None


def is_lowered_path(route: Subject) -> bool:
    """`lower(path(x))` is compared with paths in lower case, or `$home` would never match."""
    last_path = len(route.steps) - route.steps[::-1].index(Move.PATH)
    return Move.LOWER in route.steps[last_path:]


def judge_for(test: Test) -> Judge:
    """For a test whose operand is no subject. Its own must hold no `|`: see `routes`."""
    if test.op == "!=":
        equals = _judge(Test(test.subject, "==", test.operand))
        return lambda scalar, reading: negation(equals(scalar, reading))
    judge = _judge(test)
    may_be_in_a_script = Move.SHELL in test.subject.steps or isinstance(test.subject.root, Element)
    views = views_after_key(test.subject.steps) if may_be_in_a_script else None
    return judge if views is None else _minding_candidates(judge, views)


def _minding_candidates(judge: Judge, views: tuple[Move, ...]) -> Judge:
    """A test of an unreadable field is false if it is false of all that the field may be."""

    def minding(scalar: Json, reading: Reading) -> Outcome:
        if type(scalar) is not Unreadable:
            return judge(scalar, reading)
        key = judge, scalar
        if key not in reading.answers:
            reading.answers[key] = any(judge(x, reading) for x in reading.candidates(scalar, views))
        return scalar if reading.answers[key] else False

    return minding


def _judge(test: Test) -> Judge:
    if test.op == "exists":
        return _exists
    operand = test.operand
    if isinstance(operand, Variable):
        return _against_context(test, operand)
    assert not isinstance(operand, Subject)
    if not (is_list(operand) or isinstance(operand, str | int | float | Truth | None)):
        assert_never(operand)
    present = _on_present(test)

    def judge(scalar: Json, reading: Reading) -> Outcome:
        if scalar is None:
            return False
        return scalar if isinstance(scalar, Undecided) else present(scalar, reading)

    return judge


def pair_judge_for(test: Test, other: Subject) -> Callable[[Json, Json], Outcome]:
    """What a test says of a scalar of its subject and one of the subject on its right."""
    if test.op == "!=":
        equals = pair_judge_for(test._replace(op="=="), other)
        return lambda left, right: negation(equals(left, right))
    present = _PAIRS.get(test.op) or _order_of_pair(test, other)

    def judge(left: Json, right: Json) -> Outcome:
        if left is None or right is None:
            return False
        if isinstance(left, Undecided):
            return left
        return right if isinstance(right, Undecided) else present(left, right)

    return judge


def are_equal(left: Json, right: Json) -> bool:
    """Two scalars as numbers if either is one, else as truths if either is one, else as text."""
    kinds = {type(left), type(right)}
    if kinds <= {str, bool}:
        return bool(left == right if len(kinds) == 1 else truth_of(left) == truth_of(right))
    number = number_of(left)
    return number is not None and number == number_of(right)


_PAIRS: dict[str, Callable[[Json, Json], Outcome]] = {
    "==": are_equal,
    "contains": lambda left, right: text_of(right) in text_of(left),
    "under": is_under_any,
}


def _order_of_pair(test: Test, other: Subject) -> Callable[[Json, Json], Outcome]:
    holds = ORDERS[test.op]

    def judge(left: Json, right: Json) -> Outcome:
        a, b = number_of(left), number_of(right)
        if a is None or b is None:
            return Undecided(
                f"{subject_text(test.subject if a is None else other)} is not a number"
            )
        return holds(*comparable(a, b))

    return judge


def negation(outcome: Outcome) -> Outcome:
    return outcome if isinstance(outcome, Undecided) else not outcome


def _exists(scalar: Json, reading: Reading) -> Outcome:
    if isinstance(scalar, Undecided):
        return False if isinstance(scalar, Unsupplied) else scalar
    return scalar is not None


def _on_present(test: Test) -> Judge:
    operand: Json = test.operand
    if test.op in ORDER_OPS:
        return _order(test)
    if test.op in PATH_OPS and is_path(test.subject):
        return _on_path(test)
    if test.op == "contains":
        return lambda scalar, _: operand in text_of(scalar)
    if test.op in ("matches", "like"):
        return _on_pattern(operand if test.op == "matches" else glob_regex(operand))
    return _equality(operand if test.op == "in" else (operand,))


def _on_pattern(regex: str) -> Judge:
    search = None

    def judge(scalar: Json, reading: Reading) -> Outcome:
        nonlocal search
        search = search or searcher(regex)  # most of a rule's patterns are never reached
        return search(text_of(scalar))

    return judge


def _equality(constants: tuple[Constant, ...]) -> Judge:
    texts = {one for one in constants if isinstance(one, str)}
    truths = {one.value for one in constants if isinstance(one, Truth)}
    numbers = {one for one in constants if not isinstance(one, str | Truth)}
    if not truths and not numbers:
        return lambda scalar, _: text_of(scalar) in texts
    return lambda scalar, _: (
        number_of(scalar) in numbers or truth_of(scalar) in truths or text_of(scalar) in texts
    )


def _order(test: Test) -> Judge:
    holds = ORDERS[test.op]
    bound: Json = test.operand

    def judge(scalar: Json, reading: Reading) -> Outcome:
        number = number_of(scalar)
        if number is None:
            return Undecided(f"{subject_text(test.subject)} is not a number")
        if type(number) is int or type(number) is float:
            return holds(number, bound)
        return holds(*comparable(number, bound))

    return judge


def _on_path(test: Test) -> Judge:
    operand: Json = test.operand
    operands = operand if test.op == "in" else (operand,)
    texts = [one for one in operands if isinstance(one, str)]
    fold = str.lower if is_lowered_path(test.subject) else str

    def resolved(cwd: str, home: str) -> Callable[[str], bool]:
        paths = {resolve_operand(fold(text), fold(cwd), fold(home)) for text in texts}
        paths = set(map(fold, paths))
        if test.op in ("==", "in"):
            return paths.__contains__
        if test.op == "like":
            return searcher(path_glob_regex(fold(operand), fold(cwd), fold(home)))
        (folder,) = paths
        if folder.startswith("**"):
            return searcher(glob_regex(folder.rstrip("/") + "/**"))
        return lambda path: is_under(path, folder)

    is_relative = any(map(depends_on_context, texts))
    latest: tuple[tuple[str, str], Callable[[str], bool]] | None = None

    def judge(path: Json, reading: Reading) -> Outcome:
        nonlocal latest
        known = latest  # read once: another thread may replace it
        if known is None or (is_relative and known[0] != reading.rule_folders):
            folders = reading.rule_folders if is_relative else ("/", "/")
            known = latest = folders, resolved(*folders)
        return known[1](path)

    return judge


def _against_context(test: Test, variable: Variable) -> Judge:
    """A list in the context stands for any one of its values, as the list after `in` does."""

    def judge(scalar: Json, reading: Reading) -> Outcome:
        key = (judge, variable)
        if key not in reading.answers:
            given = reading.scalars(reading.root(variable), ())
            reading.answers[key] = [_bound(test, variable, one) for one in given if one is not None]
        if isinstance(scalar, Undecided):
            return scalar
        outcome: Outcome = False
        for bound in reading.answers[key]:
            found = bound if isinstance(bound, Undecided) else bound(scalar, reading)
            if found is True:
                return True
            outcome = outcome or found
        return outcome

    return judge


def _bound(test: Test, variable: Variable, given: Json) -> Judge | Undecided:
    if isinstance(given, Undecided):
        return given
    if test.op in ORDER_OPS:
        given = number_of(given)
        if given is None:
            return Undecided(f"${variable.name} is not a number")
    elif test.op != "==":
        given = text_of(given)
    elif isinstance(given, bool):
        given = Truth(given)
    return _judge(Test(test.subject, test.op, given))
