"""A rule as a formula of two-valued logic, about one pick of a call's lists and one run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias, assert_never

from scarc.prover.proof.amounts import bound_of, subjects_of, written
from scarc.prover.proof.cells import POSSIBLE, Cell, Fact, TooHard, cell_for, test_cell, total_cell
from scarc.prover.proof.checks import (
    EVERY_OUTCOME,
    EXISTS,
    FALSE,
    TRUE,
    UNDECIDED,
    Demand,
    check_for,
    checks_for,
)
from scarc.prover.proof.domains import ALWAYS_SUPPLIED, NUMBER, TRUTH, Domain
from scarc.prover.proof.subjects import is_set, listings, names_an_element
from scarc.rules.alternatives import Present, branches, first_either
from scarc.rules.codec import canonical
from scarc.rules.comparison import ORDERS, is_lowered_path, is_path
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Arithmetic,
    Filter,
    Move,
    Not,
    Op,
    Or,
    Past,
    Predicate,
    Rule,
    Subject,
    Sum,
    Term,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
    is_list,
    is_simple,
    map_tests,
    subjects_in,
    tests_in,
)
from scarc.rules.patterns import tool_regex

TOOL = Subject((), Variable("tool"))

_MOST_TESTS = 20_000  # with every `a | b` written out


IS_SO = check_for("in", (Truth.TRUE,))
_UNSURE_NUMBER = NUMBER._replace(may_be_absent=True, may_be_undecided=True)
_UNSURE_TRUTH = TRUTH._replace(may_be_undecided=True)


class Wish(NamedTuple):
    """That a condition is not false or, if `decided`, is true; or, unless `holds`, the opposite."""

    condition: Predicate
    decided: bool = False
    holds: bool = True

    @property
    def formula(self) -> Formula:
        return (holding if self.holds else _failing)(self.condition, self.decided)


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


def blocked_calls(rule: Rule) -> Predicate:
    """Its tools and its condition as one."""
    return all_of(named_in(rule, TOOL), rule.condition)


def named_in(owner: Rule | Past, tool: Subject) -> Predicate:
    tests = [Test(tool, "in", owner.tools)] if owner.tools else []
    if owner.tool_patterns:
        tests.append(Test(tool, "matches", "|".join(map(tool_regex, owner.tool_patterns))))
    return any_of(*tests)


@lru_cache(maxsize=16384)
def holding(condition: Predicate, decided: bool) -> Formula:
    """Raises TooHard."""
    return disjunction(_translated(case, True, not decided) for case in cases(ordered(condition)))


@lru_cache(maxsize=16384)
def _failing(condition: Predicate, decided: bool) -> Formula:
    return negated(holding(condition, decided))


@lru_cache(maxsize=16384)
def ordered(condition: Predicate) -> Predicate:
    """With the tests of each filter in one order, so that a source and a bundle agree."""
    if all(map(is_simple, tests_in(condition))):
        return condition
    found = map_tests(condition, lambda test, _: test if is_simple(test) else canonical(test))
    # Two filters that are written differently are picked from apart.
    return found if len(_filters_in(found)) == len(_filters_in(condition)) else condition


def _filters_in(condition: Predicate) -> set[Filter]:
    steps = (step for subject in subjects_in(condition) for step in subject.steps)
    return {step for step in steps if isinstance(step, Filter)}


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
    found = None
    if test.op == "exists":
        found = _existence(test.subject, or_undecided)
    elif isinstance(test.operand, Subject) or isinstance(test.subject.root, Arithmetic):
        found = _relation(test, or_undecided)
    return _on_one_subject(test, or_undecided) if found is None else found


def _claim(cell: Cell, demand: Demand) -> Claim:
    return Claim(cell, demand, "some" if cell.is_set else "one")


def _compared(test: Test, allowed: int, among: Cell | None = None) -> Formula:
    """What a test asks of its subject's cell, or of another, whatever the doubts."""
    subject, op, operand = test
    cell = cell_for(subject)
    lowered = is_lowered_path(subject) if is_path(subject) else subject != cell.subject
    checks = checks_for(op, operand, lowered, is_path(subject))
    return disjunction(_claim(among or cell, Demand(check, allowed)) for check in checks)


def _on_one_subject(test: Test, or_undecided: bool) -> Formula:
    subject, op, operand = test
    cell = cell_for(subject)
    allowed = (FALSE if op == "!=" else TRUE) | UNDECIDED * or_undecided
    compared = Test(subject, "==" if op == "!=" else op, operand)
    claim = _compared(compared, allowed)
    doubts: list[Formula] = list(cell.doubts)
    if isinstance(operand, Variable):
        if operand not in ALWAYS_SUPPLIED:
            doubts.append(Fact("undecided", Subject((), operand)))
    elif isinstance(operand, Subject):
        raise TooHard
    elif not (is_list(operand) or isinstance(operand, str | int | float | Truth | None)):
        assert_never(operand)
    if not or_undecided:
        return conjunction([claim, *map(negated, doubts)])
    if cell.unreadable and cell.candidates:
        possible = cell_for(cell.candidates)
        may_meet = _compared(compared, allowed, possible)
        doubts = [doubt for doubt in doubts if doubt != cell.unreadable]
        # An unreadable command has one word at least.
        is_met = op == "!=" or (op == "exists" and f"{POSSIBLE}words" in possible.subject.steps)
        doubts.append(cell.unreadable if is_met else AllOf((cell.unreadable, may_meet)))
    if op == "exists" and cell.lack:
        return conjunction([negated(cell.lack), disjunction([claim, *doubts[1:]])])
    return disjunction([claim, *doubts])


def has_at_least(listed: Subject, count: int) -> Formula:
    """So many elements are surely in a listing."""
    return _compared(Test(listed.then(Move.LEN), ">=", count), TRUE)


def _existence(subject: Subject, or_undecided: bool) -> Formula | None:
    """For an `exists` that picks nothing: that of a listing, or of its `[N]`."""
    for listing, rest in [*listings(subject)][-1:]:
        if [*map(type, rest)] not in ([], [int]) or names_an_element(rest):
            break
        if is_set(subject) or (rest and listing.past is None):
            cell = test_cell(Test(subject, "exists"), _UNSURE_TRUTH, False)
            return _claim(cell, Demand(IS_SO, TRUE | UNDECIDED * or_undecided))
        doubt = Fact("undecided", subject)
        if rest:
            there = Fact("lacking", subject, False)
            return there if or_undecided else conjunction([there, negated(doubt)])
        return disjunction([has_at_least(subject, 1), *[doubt] * or_undecided])
    return None


def _relation(test: Test, or_undecided: bool) -> Formula | None:
    """For two subjects, or an amount and a number. None leaves an amount as a free value."""
    left, op, right = test
    if is_list(right) and right and not is_set(left):
        return disjunction(_test(Test(left, "==", one), True, or_undecided) for one in right)
    if isinstance(right, Subject):
        if is_set(left) or is_set(right):
            return _between_sets(test, or_undecided)
    elif is_set(left) or not isinstance(right, int | float):
        return None
    if op == "!=":
        return negated(_between_scalars(left, "==", right, not or_undecided))
    found = _between_scalars(left, op, right, or_undecided)
    sides = (cell_for(side) for side in (left, right) if isinstance(side, Subject))
    if or_undecided and (unreadable := [cell.unreadable for cell in sides if cell.unreadable]):
        # Whether it holds of anything that an unreadable field may be is left free.
        may_meet = _claim(test_cell(test, _UNSURE_TRUTH, False), Demand(IS_SO, UNDECIDED))
        return conjunction([found, *(AnyOf((negated(one), may_meet)) for one in unreadable)])
    return found


def _between_scalars(left: Subject, op: Op, right: Term, or_undecided: bool) -> Formula:
    sides = [side for side in (left, right) if isinstance(side, Subject)]
    alone = [side for side in sides if not isinstance(side.root, Arithmetic)]
    terms = [term for side in sides if side not in alone for term in subjects_of(side)]
    doubts = [*map(_is_undecided, alone), *(negated(_is_term(term)) for term in terms)]
    numbers = [*map(_is_number, alone)]
    if op in ORDER_OPS:
        doubts += map(negated, numbers)
        found = _in_order(left, op, right)
    elif op == "==" and any(cell_for(side).domain.kind in ("number", "count") for side in sides):
        found = conjunction([*numbers, _in_order(left, op, right)])
    else:
        a, b = sorted(sides, key=repr) if op == "==" else sides
        found = _claim(test_cell(Test(a, op, b), TRUTH, False), Demand(IS_SO, TRUE))
    there = [_is_there(side) for side in alone]
    if or_undecided:
        return conjunction([*there, disjunction([found, *doubts])])
    return conjunction([*there, found, *map(negated, doubts)])


def _in_order(left: Term, op: Op, right: Term) -> Formula:
    """That the comparison holds, given that all of its subjects are numbers."""
    total, op, limit = bound_of(left, op, right)
    if not total:
        return AllOf(()) if (limit == 0 if op == "==" else ORDERS[op](0, limit)) else AnyOf(())
    number = written(limit)
    if number is None:
        total, number = tuple((term, by * limit.denominator) for term, by in total), limit.numerator
    cell = total_cell(total)
    if cell.total is None:
        return _compared(Test(total[0][0], op, number), TRUE)
    return _claim(cell, Demand(next(checks_for(op, number, False, False)), TRUE))


def _between_sets(test: Test, or_undecided: bool) -> Formula:
    """One value for each pair of the sides' values."""
    left, op, right = test
    is_order = op in ORDER_OPS
    domain: Domain = _UNSURE_NUMBER if is_order else _UNSURE_TRUTH
    kind: Op = ">" if is_order else "==" if op == "!=" else op
    # An unreadable field answers each operator in its own way.
    is_shared = not any(Move.SHELL in side.steps for side in subjects_in(test))
    cell = test_cell(Test(left, kind if is_shared else op, right), domain, True)
    allowed = (FALSE if op == "!=" else TRUE) | UNDECIDED * or_undecided
    return _claim(cell, Demand(check_for(op, 0) if is_order else IS_SO, allowed))


def _is_there(subject: Subject) -> Formula:
    cell = cell_for(subject)
    return disjunction([_claim(cell, Demand(EXISTS, TRUE | UNDECIDED)), *cell.doubts])


def _is_undecided(subject: Subject) -> Formula:
    cell = cell_for(subject)
    return disjunction([_claim(cell, Demand(EXISTS, UNDECIDED)), *cell.doubts])


def _is_number(subject: Subject) -> Formula:
    is_ordered = _compared(Test(subject, ">=", 0), TRUE | FALSE)
    return conjunction([_on_one_subject(Test(subject, "exists"), False), is_ordered])


def _is_term(subject: Subject) -> Formula:
    """A count and a sum are always short enough to calculate with."""
    is_short = isinstance(subject.root, Sum) or subject.steps[-1:] == (Move.LEN,)
    return conjunction([_is_number(subject), *[Fact("too long", subject, False)] * (not is_short)])
