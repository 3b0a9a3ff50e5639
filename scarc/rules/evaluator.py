"""The evaluator: a rule's outcome on a call, over every pick of its lists.

A condition is evaluated as far as it goes without choosing. What is left is a smaller condition
whose tests wait at a list. Each element is tried in turn, and elements that leave the same
remainder are followed once, which keeps the time linear in the lists' lengths.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias, assert_never

from scarc.rules.alternatives import Present, branches, first_either
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Request
from scarc.rules.comparison import Judge, judge_for, negation
from scarc.rules.context import example_context
from scarc.rules.limits import MAX_COMBINATIONS, LimitExceeded
from scarc.rules.model import And, Either, Move, Not, Or, Predicate, Rule, Test, Variable
from scarc.rules.patterns import tool_matches
from scarc.rules.reading import Node, Reading
from scarc.rules.values import CONTAINERS, Json, Outcome, Undecided, Unsupplied, is_absent


class _Probe:
    """A test, ready to run."""

    __slots__ = ("argument", "judge", "root", "steps", "stops_at_lists", "variable")

    def __init__(self, test: Test) -> None:
        match root := test.subject.root:
            case Variable() | None:
                self.root = root
            case Either():
                raise TypeError("`a | b` is split into cases before a test is compiled")
            case _:
                assert_never(root)
        self.steps = test.subject.steps
        self.variable = test.operand if isinstance(test.operand, Variable) else None
        is_argument = not (self.root or self.variable) and [*map(type, self.steps)] == [str]
        self.argument = self.steps[0] if is_argument else None
        self.stops_at_lists = isinstance(test, Present)
        self.judge: Judge = _is_present if self.stops_at_lists else judge_for(test)


class _Waiting(NamedTuple):
    probe: _Probe
    node: Node
    at: int


class _Negated(NamedTuple):
    part: _Formula


class _Joined(NamedTuple):
    decisive: bool  # the outcome of one part that settles the whole: False for `and`
    parts: tuple[_Formula, ...]


_Formula: TypeAlias = "Outcome | _Probe | _Waiting | _Negated | _Joined"


class Condition:
    """A predicate compiled for repeated use. Safe across threads."""

    __slots__ = ("_branches", "_formula", "_predicate")

    def __init__(self, predicate: Predicate) -> None:
        either = first_either(predicate)
        self._formula = None if either else _compiled(predicate)
        self._predicate = predicate
        self._branches: list[tuple[_Formula, Condition]] = []

    def outcome(self, reading: Reading) -> Outcome:
        """True if some pick makes it true, else undecided if some does or they are too many."""
        try:
            return self._outcome(reading, [MAX_COMBINATIONS])
        except LimitExceeded as limit:
            return Undecided(str(limit))

    def _outcome(self, reading: Reading, allowance: list[int]) -> Outcome:
        if self._formula is not None:
            left = _advance(self._formula, reading, None, None)
            return _search(left, reading, allowance) if isinstance(left, tuple) else left  # type: ignore[return-value]
        if not self._branches:
            self._branches = [
                (_compiled(guard), Condition(rest)) for guard, rest in branches(self._predicate)
            ]
        outcome: Outcome = False
        for guard, rest in self._branches:
            if _advance(guard, reading, None, None) is not False:
                _spend(allowance)
                found = rest._outcome(reading, allowance)
                if found is True:
                    return True
                outcome = outcome or found
        return outcome


condition_for = lru_cache(maxsize=8192)(Condition)


def applies(rule: Rule, tool: str) -> bool:
    return tool in rule.tools or any(tool_matches(one, tool) for one in rule.tool_patterns)


def evaluate(rule: Rule, request: Request) -> Outcome:
    """One rule on one call, whatever its mode. `$cwd` and `$home` default as in `expect` lines."""
    if not applies(rule, request.tool):
        return False
    try:
        return condition_for(rule.condition).outcome(example_reading(request))
    except LimitExceeded as limit:
        return Undecided(str(limit))


def example_reading(request: Request) -> Reading:
    """A call to try many conditions on, with each view read once. Raises LimitExceeded."""
    return Reading(request.tool, read_arguments(request.args), example_context(request.context))


def blocks(rule: Rule, request: Request, *, decided: bool = False) -> bool:
    """With `decided`, a call that the rule only cannot decide does not count."""
    outcome = evaluate(rule, request)
    return outcome is True if decided else outcome is not False


def blocking_rules(rules: Iterable[Rule], request: Request) -> list[Rule]:
    """The enforced rules that block a call, by trying each."""
    return [rule for rule in rules if rule.enforced and blocks(rule, request)]


def _is_present(value: Json, reading: Reading) -> Outcome:
    return not is_absent(value)


def _compiled(predicate: Predicate) -> _Formula:
    match predicate:
        case Test():
            return _Probe(predicate)
        case Not(part):
            return _Negated(_compiled(part))
        case And(parts) | Or(parts):
            return _Joined(isinstance(predicate, Or), tuple(map(_compiled, parts)))
        case _:
            assert_never(predicate)


def _advance(formula: _Formula, reading: Reading, at: Node | None, pick: Node | None) -> _Formula:
    """Evaluates what it can, with `pick` as the element chosen from the list `at`."""
    if isinstance(formula, _Probe):
        if formula.argument is not None and type(arguments := reading.arguments.value) is dict:
            value = arguments.get(formula.argument)
            if not isinstance(value, CONTAINERS):
                return formula.judge(value, reading)
        if formula.variable and isinstance(
            given := reading.root(formula.variable).value, Unsupplied
        ):
            return given
        return _run(formula, reading.root(formula.root), 0, reading)
    if isinstance(formula, _Joined):
        decisive = formula.decisive
        left: list[_Formula] = []
        undecided = None
        for part in formula.parts:
            found = _advance(part, reading, at, pick)
            if found is decisive:
                return decisive
            if type(found) is bool:
                continue
            if isinstance(found, tuple):
                left.append(found)
            elif isinstance(found, Undecided):
                undecided = undecided or reading.answers.setdefault(found.why, found)
        if undecided:
            left.append(undecided)
        if len(left) > 1:
            return _Joined(decisive, tuple(left))
        return left[0] if left else not decisive
    if isinstance(formula, _Waiting):
        if formula.node is not at or pick is None:
            return formula
        return _run(formula.probe, pick, formula.at, reading)
    if isinstance(formula, _Negated):
        found = _advance(formula.part, reading, at, pick)
        return _Negated(found) if isinstance(found, tuple) else negation(found)  # type: ignore[arg-type]
    return formula


def _run(probe: _Probe, node: Node, at: int, reading: Reading) -> _Formula:
    steps = probe.steps
    node, at = reading.walk(node, steps, at)
    value = node.value
    if at == len(steps):
        if probe.stops_at_lists or not isinstance(value, CONTAINERS):
            return probe.judge(value, reading)
        if not value:
            return probe.judge(None, reading)
    elif steps[at] is Move.EACH:
        return _some_element(probe, node, at, reading)
    elif steps[at] is Move.ANY:
        at += 1
        if not value:
            return _run(probe, Node(None, ()), at, reading)
    if len(value) == 1:
        (only,) = reading.options(node)
        return _run(probe, only, at, reading)
    return _Waiting(probe, node, at)


def _some_element(probe: _Probe, node: Node, at: int, reading: Reading) -> Outcome:
    outcome: Outcome | None = reading.answers.get((probe, node))
    if outcome is None:
        outcome = False
        for scalar in reading.scalars(node, probe.steps, at):
            found = probe.judge(scalar, reading)
            if found is True:
                outcome = True
                break
            outcome = outcome or found
        reading.answers[probe, node] = outcome
    return outcome


def _search(start: _Formula, reading: Reading, allowance: list[int]) -> Outcome:
    outcome: Outcome = False
    seen: set[_Formula] = set()
    stack = [_picks(start, _next_list(start, ()), reading)]
    while stack:
        for left, pick in stack[-1]:
            if left is True:
                return True
            if isinstance(left, Undecided):
                outcome = outcome or left
            elif left is not False and left not in seen:
                seen.add(left)
                node = _next_list(left, pick.place)
                if node.place[: len(pick.place)] != pick.place:
                    _spend(allowance)
                stack.append(_picks(left, node, reading))
                break
        else:
            stack.pop()
    return outcome


def _picks(formula: _Formula, node: Node, reading: Reading) -> Iterator[tuple[_Formula, Node]]:
    return ((_advance(formula, reading, node, pick), pick) for pick in reading.options(node))


def _next_list(formula: _Formula, latest: tuple[object, ...]) -> Node:
    """The list nearest to the latest pick, and an outer list before those inside it.

    Then every test that will ever reach it is already waiting there, so no pick is remembered.
    """
    nodes = list(dict.fromkeys(_lists_awaited(formula)))
    if len(nodes) == 1:
        return nodes[0]

    def distance(node: Node) -> tuple[int, int]:
        same = [a == b for a, b in zip(node.place, latest, strict=False)]
        return -[*same, False].index(False), len(node.place)

    return min(nodes, key=distance)


def _lists_awaited(formula: _Formula) -> Iterator[Node]:
    if isinstance(formula, _Waiting):
        yield formula.node
    elif isinstance(formula, _Negated):
        yield from _lists_awaited(formula.part)
    elif isinstance(formula, _Joined):
        for part in formula.parts:
            yield from _lists_awaited(part)


def _spend(allowance: list[int]) -> None:
    allowance[0] -= 1
    if allowance[0] < 0:
        raise LimitExceeded(
            f"the lists give more than the limit of {MAX_COMBINATIONS:,} combinations"
        )
