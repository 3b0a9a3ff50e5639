"""A rule as a formula of two-valued logic, about one pick of a call's lists.

A subject with no `[*]` is one scalar, and one with `[*]` a set of them. What makes many subjects
undecided at once (broken arguments, a missing `$NAME`, unreadable SQL) is a fact of its own, and
the subjects that it makes undecided count as absent.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias, assert_never
from weakref import WeakValueDictionary

from scarc.prover.proof.checks import EVERY_OUTCOME, FALSE, TRUE, UNDECIDED, Demand, checks_for
from scarc.prover.proof.domains import ALWAYS_SUPPLIED, domain_of
from scarc.rules.alternatives import Present, branches, first_either
from scarc.rules.comparison import is_lowered_path, is_path
from scarc.rules.model import (
    And,
    Arithmetic,
    Either,
    Element,
    Move,
    Not,
    Now,
    Or,
    Past,
    Predicate,
    Rule,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    is_direct,
    is_list,
    tests_in,
)
from scarc.rules.patterns import tool_regex
from scarc.rules.views import PARSING_VIEWS, field_at, views_after_key

TOOL = Subject((), Variable("tool"))

POSSIBLE = "possible "  # begins the key of a set that stands for an unreadable field's candidates

_MOST_TESTS = 20_000  # with every `a | b` written out


class TooHard(Exception):
    """The prover gives up, and the answer is unknown."""


class Fact(NamedTuple):
    """`undecided` is about a root or a view's result, and `unreadable` about one shell command."""

    kind: Literal["undecided", "unreadable", "present"]
    subject: Subject
    holds: bool = True


class Cell:
    """A subject. Made by `cell_for`, so equal subjects have one cell."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.is_set = Move.EACH in subject.steps
        self.doubts, has_other_doubts = _doubts(subject)
        self.domain = domain_of(subject)._replace(may_be_undecided=has_other_doubts)
        # That some command it reads is unreadable, and all that its values may then be.
        self.unreadable, self.candidates = _candidates(subject)


class Claim(NamedTuple):
    """The demand is met by a cell's one value, by some of its values, or by every one."""

    cell: Cell
    demand: Demand
    reach: Literal["one", "some", "every"]


class AllOf(NamedTuple):
    parts: tuple[Formula, ...]
    kind: Literal["all"] = "all"


class AnyOf(NamedTuple):
    parts: tuple[Formula, ...]
    kind: Literal["any"] = "any"


Formula: TypeAlias = Fact | Claim | AllOf | AnyOf

_cells: WeakValueDictionary[Subject, Cell] = WeakValueDictionary()


def cell_for(subject: Subject) -> Cell:
    """`lower(x)` has the cell of `x`."""
    while subject.steps[-1:] == (Move.LOWER,):
        subject = Subject(subject.steps[:-1], subject.root)
    return _cells.get(subject) or _cells.setdefault(subject, Cell(subject))


def _doubts(subject: Subject) -> tuple[tuple[Fact, ...], bool]:
    """The facts that make the subject undecided, and whether it may be so without them."""
    root, steps = subject.root, subject.steps
    match root:
        case Variable() | None:
            facts = [] if root in ALWAYS_SUPPLIED else [Fact("undecided", Subject((), root))]
        case Either() | Element() | Past() | Now() | Sum() | Arithmetic():
            raise TooHard
        case _:
            assert_never(root)
    for at, view in enumerate(steps):
        if view not in PARSING_VIEWS:
            continue
        end = at + 1
        while end < len(steps) and isinstance(steps[end], int):
            end += 1
        field = steps[end] if end < len(steps) else None
        if not isinstance(field, str) or Move.EACH in steps[:at]:
            return tuple(facts), True
        facts.append(Fact("undecided", Subject(steps[:end], root)))
        if (known := field_at((view, field))) and known.may_be_unreadable:
            facts.append(Fact("unreadable", Subject(steps[:end], root)))
    return tuple(facts), False


def _candidates(subject: Subject) -> tuple[Fact | None, Subject | None]:
    steps, views = subject.steps, views_after_key(subject.steps)
    if views is None:
        return None, None
    at = max(at for at, step in enumerate(steps) if isinstance(step, str))
    field = field_at(steps[: at + 1])
    if field is None or not field.candidates:
        return None, None
    possible = Subject((*steps[:at], POSSIBLE + field.candidates, Move.EACH, *views), subject.root)
    return Fact("unreadable", Subject(steps[:at], subject.root)), possible


def conjunction(parts: Iterable[Formula]) -> Formula:
    return _joined(AllOf, parts)


def disjunction(parts: Iterable[Formula]) -> Formula:
    return _joined(AnyOf, parts)


def _joined(junction: type[AllOf | AnyOf], parts: Iterable[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        flat += part.parts if isinstance(part, junction) else [part]
    return flat[0] if len(flat) == 1 else junction(tuple(flat))


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Claim):
        cell, (check, allowed), reach = formula
        demand = Demand(check, EVERY_OUTCOME ^ allowed)
        return Claim(
            cell, demand, "one" if reach == "one" else "some" if reach == "every" else "every"
        )
    if isinstance(formula, Fact):
        return Fact(formula.kind, formula.subject, not formula.holds)
    parts = tuple(map(negated, formula.parts))
    return AnyOf(parts) if isinstance(formula, AllOf) else AllOf(parts)


def leaves(formula: Formula) -> Iterator[Fact | Claim]:
    if isinstance(formula, Fact | Claim):
        yield formula
    else:
        for part in formula.parts:
            yield from leaves(part)


@lru_cache(maxsize=4096)
def applying(tools: tuple[str, ...], patterns: tuple[str, ...]) -> Formula:
    tests = [Test(TOOL, "in", tools)] if tools else []
    tests += [Test(TOOL, "matches", "|".join(map(tool_regex, patterns)))] if patterns else []
    return disjunction(_test(test, True, True) for test in tests)


def blocking(rule: Rule, *, decided: bool = False) -> Formula:
    """The rule applies, and its condition is not false or, if `decided`, is true."""
    return conjunction([applying(rule.tools, rule.tool_patterns), holding(rule.condition, decided)])


@lru_cache(maxsize=16384)
def holding(condition: Predicate, decided: bool) -> Formula:
    """Raises TooHard."""
    return disjunction(_translated(case, True, not decided) for case in cases(condition))


def cases(condition: Predicate) -> list[Predicate]:
    """Conditions with no `a | b`, of which the rule blocks what any blocks."""
    found, pending, size = [], [condition], 0
    while pending:
        case = pending.pop()
        if first_either(case) is None:
            found.append(case)
            continue
        options = [option for _, option in branches(case)]
        size += len(options) * sum(1 for _ in tests_in(case))
        if size > _MOST_TESTS:
            raise TooHard
        pending += reversed(options)
    return found


def _translated(predicate: Predicate, truth: bool, or_undecided: bool) -> Formula:
    """In Kleene's logic, both "is true" and "is not false" pass through `and` and `or`."""
    match predicate:
        case Present():
            doubts = cell_for(predicate.subject).doubts
            present = disjunction([Fact("present", predicate.subject), *doubts])
            return present if truth else negated(present)
        case Test():
            return _test(predicate, truth, or_undecided)
        case Not(part):
            return _translated(part, not truth, or_undecided)
        case And(parts) | Or(parts):
            join = conjunction if isinstance(predicate, And) == truth else disjunction
            return join(_translated(part, truth, or_undecided) for part in parts)
        case _:
            assert_never(predicate)


@lru_cache(maxsize=16384)
def _test(test: Test, truth: bool, or_undecided: bool) -> Formula:
    if not truth:
        return negated(_test(test, True, not or_undecided))
    subject, op, operand = test
    if isinstance(operand, Subject) or not is_direct(subject) or Move.TIME in subject.steps:
        raise TooHard
    cell = cell_for(subject)
    allowed = (FALSE if op == "!=" else TRUE) | UNDECIDED * or_undecided
    lowered = is_lowered_path(subject) if is_path(subject) else subject != cell.subject
    checks = [*checks_for("==" if op == "!=" else op, operand, lowered, is_path(subject))]
    reach: Literal["some", "one"] = "some" if cell.is_set else "one"
    claim = disjunction(Claim(cell, Demand(check, allowed), reach) for check in checks)
    doubts: list[Formula] = list(cell.doubts)
    if isinstance(operand, Variable):
        if operand not in ALWAYS_SUPPLIED:
            doubts.append(Fact("undecided", Subject((), operand)))
    elif not (is_list(operand) or isinstance(operand, str | int | float | Truth | None)):
        assert_never(operand)
    if not or_undecided:
        return conjunction([claim, *map(negated, doubts)])
    if cell.unreadable and cell.candidates:
        possible = cell_for(cell.candidates)
        may_meet = disjunction(Claim(possible, Demand(one, allowed), "some") for one in checks)
        doubts = [doubt for doubt in doubts if doubt != cell.unreadable]
        # An unreadable command has one word at least.
        is_met = op == "!=" or (op == "exists" and f"{POSSIBLE}words" in possible.subject.steps)
        doubts.append(cell.unreadable if is_met else AllOf((cell.unreadable, may_meet)))
    if op == "exists" and subject.root is not None and subject.root not in ALWAYS_SUPPLIED:
        return conjunction([negated(doubts[0]), disjunction([claim, *doubts[1:]])])
    return disjunction([claim, *doubts])
