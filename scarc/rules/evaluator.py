"""The evaluator: a rule's outcome on a call, over every pick of its lists.

A condition is evaluated as far as it goes without choosing. What is left is a smaller condition
whose tests wait at a list. Each element is tried in turn, and elements that leave the same
remainder are followed once, which keeps the time linear in the lists' lengths.

A test that is more than one walk is a relation (see `relations`). It remembers every pick that is
made while it waits, so the lists that it needs are picked from first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, assert_never

from scarc.rules.alternatives import branches, first_either
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Request
from scarc.rules.comparison import negation
from scarc.rules.context import example_context
from scarc.rules.formula import Formula, Joined, Negated, Probe, Relation, Waiting
from scarc.rules.limits import MAX_COMBINATIONS, TOO_MANY_COMBINATIONS, LimitExceeded
from scarc.rules.model import (
    And,
    Move,
    Not,
    Or,
    Past,
    Predicate,
    Rule,
    Test,
    is_simple,
    run_lists_in,
    tests_in,
)
from scarc.rules.patterns import tool_matches
from scarc.rules.reading import NO_PICKS, Node, Reading, Unpicked
from scarc.rules.runs.view import ExampleRun
from scarc.rules.values import CONTAINERS, Outcome, Undecided, Unsupplied

if TYPE_CHECKING:
    from scarc.rules.relations import Compiler
    from scarc.rules.runs.queries import Queries


class Condition:
    """A predicate compiled for repeated use. Safe across threads."""

    __slots__ = ("_at_once", "_branches", "_compiler", "_formula", "_predicate", "_queries")

    def __init__(self, predicate: Predicate, compiler: Compiler | None = None) -> None:
        """`compiler` is that of the condition which this one is a part or a case of."""
        self._queries: Queries | None = None
        if compiler is None and not all(map(is_simple, tests_in(predicate))):
            compiler, self._queries = _compiler_for(predicate)
        self._formula = None if first_either(predicate) else _compiled(predicate, compiler)
        self._at_once = _without_picks(self._formula) if self._queries else None
        self._predicate, self._compiler = predicate, compiler
        self._branches: list[tuple[Formula, Condition]] = []

    def outcome(self, reading: Reading) -> Outcome:
        """True if some pick makes it true, else undecided if some does or they are too many."""
        try:
            if self._compiler is None:
                outcome = self.search(reading)
            else:
                reading.repeated = 0
                found = self._at_once(reading) if self._at_once else None
                outcome = self.search(reading) if found is None else found
                if self._queries and outcome is not True and reading.past and reading.past.has_open:
                    outcome = self._with_open_calls(self._queries, reading, outcome)
            if type(outcome) is not bool and reading.compute_deferred():
                return self.outcome(reading)
            return outcome
        except LimitExceeded as limit:
            return Undecided(str(limit))

    def search(self, reading: Reading, allowance: list[int] | None = None) -> Outcome:
        """`outcome`, with the run as the reading has it. Raises LimitExceeded."""
        if self._formula is not None:
            left = _advance(self._formula, reading, None, None)
            if not isinstance(left, tuple):
                return left  # type: ignore[return-value]
            return _search(left, reading, allowance or [MAX_COMBINATIONS])
        if not self._branches:
            self._branches = [
                (_compiled(guard, self._compiler), Condition(rest, self._compiler))
                for guard, rest in branches(self._predicate)
            ]
        allowance = allowance or [MAX_COMBINATIONS]
        outcome: Outcome = False
        for guard, rest in self._branches:
            if _advance(guard, reading, None, None) is not False:
                _spend(allowance)
                found = rest.search(reading, allowance)
                if found is True:
                    return True
                outcome = outcome or found
        return outcome

    def _with_open_calls(self, queries: Queries, reading: Reading, outcome: Outcome) -> Outcome:
        """A call with no outcome yet may have worked, so each way that they can end is tried."""
        try:
            for tools in queries.ways_to_finish(reading):
                reading.unfinished = tools
                found = self.search(reading)
                if found is True:
                    return True
                outcome = outcome or found
        finally:
            reading.unfinished = frozenset()
        return outcome


def _without_picks(formula: Formula | None) -> Callable[[Reading], Outcome | None] | None:
    """A short cut for a condition that is one relation. It gives None if a list is met."""
    is_negated = isinstance(formula, Negated)
    relation = formula.part if isinstance(formula, Negated) else formula
    if not isinstance(relation, Relation):
        return None
    judge = relation.judge

    def outcome(reading: Reading) -> Outcome | None:
        reading.picks = NO_PICKS
        try:
            found = judge(reading)
        except Unpicked:
            return None
        return not found if is_negated and type(found) is bool else found

    return outcome


def _compiler_for(predicate: Predicate) -> tuple[Compiler, Queries | None]:
    """These modules are loaded only by a library that needs them."""
    from scarc.rules.relations import Compiler

    if not run_lists_in(predicate):
        return Compiler(Condition, None), None
    from scarc.rules.runs.queries import Queries

    queries = Queries(predicate)
    return Compiler(Condition, queries), queries


condition_for = lru_cache(maxsize=8192)(Condition)


def applies(rule: Rule | Past, tool: str) -> bool:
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
    context = example_context(request.context)
    return Reading(request.tool, read_arguments(request.args), context, ExampleRun(request))


def blocks(rule: Rule, request: Request, *, decided: bool = False) -> bool:
    """With `decided`, a call that the rule only cannot decide does not count."""
    outcome = evaluate(rule, request)
    return outcome is True if decided else outcome is not False


def blocking_rules(rules: Iterable[Rule], request: Request) -> list[Rule]:
    """The enforced rules that block a call, by trying each."""
    return [rule for rule in rules if rule.enforced and blocks(rule, request)]


def _compiled(predicate: Predicate, compiler: Compiler | None) -> Formula:
    match predicate:
        case Test():
            if compiler and (compiler.is_held(predicate) or not is_simple(predicate)):
                return Relation(compiler.test(predicate))
            return Probe(predicate)
        case Not(part):
            return Negated(_compiled(part, compiler))
        case And(parts) | Or(parts):
            compiled = tuple([_compiled(part, compiler) for part in parts])
            return Joined(isinstance(predicate, Or), compiled)
        case _:
            assert_never(predicate)


def _advance(formula: Formula, reading: Reading, at: Node | None, pick: Node | None) -> Formula:
    """Evaluates what it can, with `pick` as the element chosen from the list `at`."""
    if isinstance(formula, Probe):
        if formula.key is not None:
            owner = (reading.element if formula.root else reading.arguments).value
            if type(owner) is dict and not isinstance(value := owner.get(formula.key), CONTAINERS):
                return formula.judge(value, reading)
        if formula.variable and isinstance(
            given := reading.root(formula.variable).value, Unsupplied
        ):
            return given
        return _run(formula, reading.root(formula.root), 0, reading)
    if isinstance(formula, Joined):
        decisive = formula.decisive
        left: list[Formula] = []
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
            return Joined(decisive, tuple(left))
        return left[0] if left else not decisive
    if isinstance(formula, Relation):
        judge, picks, node = formula
        if at and pick:
            picks = *picks, (at, pick)
            if node is not at:
                return Relation(judge, picks, node)
        reading.picks = dict(picks) if picks else NO_PICKS
        try:
            return judge(reading)
        except Unpicked as unpicked:
            return Relation(judge, picks, unpicked.node)
    if isinstance(formula, Waiting):
        if formula.node is not at or pick is None:
            return formula
        return _run(formula.probe, pick, formula.at, reading)
    if isinstance(formula, Negated):
        found = _advance(formula.part, reading, at, pick)
        return Negated(found) if isinstance(found, tuple) else negation(found)  # type: ignore[arg-type]
    return formula


def _run(probe: Probe, node: Node, at: int, reading: Reading) -> Formula:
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
    return Waiting(probe, node, at)


def _some_element(probe: Probe, node: Node, at: int, reading: Reading) -> Outcome:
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


def _search(start: Formula, reading: Reading, allowance: list[int]) -> Outcome:
    outcome: Outcome = False
    seen: set[Formula] = set()
    stack = [_picks(start, _next_list(start, ())[0], reading)]
    while stack:
        for left, pick in stack[-1]:
            if left is True:
                return True
            if isinstance(left, Undecided):
                outcome = outcome or left
            elif left is not False and left not in seen:
                seen.add(left)
                node, is_for_relation = _next_list(left, pick.place)
                if is_for_relation:
                    reading.repeat(node.combinations_with(pick))
                elif not pick.holds(node):
                    _spend(allowance)
                stack.append(_picks(left, node, reading))
                break
        else:
            stack.pop()
    return outcome


def _picks(formula: Formula, node: Node, reading: Reading) -> Iterator[tuple[Formula, Node]]:
    return ((_advance(formula, reading, node, pick), pick) for pick in reading.options(node))


def _next_list(formula: Formula, latest: tuple[object, ...]) -> tuple[Node, bool]:
    """The list to pick from next, and whether a relation is still waiting.

    It is the one nearest to the latest pick, and an outer list before those inside it. Then every
    test that will ever reach it is already waiting there, so only relations remember picks.
    """
    awaited = dict.fromkeys(_lists_awaited(formula))
    nodes = [node for node, _ in awaited]
    if needed := [node for node, is_for_relation in awaited if is_for_relation]:
        nodes = [node for node in nodes if any(node.holds(one) for one in needed)]
    if len(nodes) == 1:
        return nodes[0], bool(needed)

    def distance(node: Node) -> tuple[int, int]:
        same = [a == b for a, b in zip(node.place, latest, strict=False)]
        return -[*same, False].index(False), len(node.place)

    return min(nodes, key=distance), bool(needed)


def _lists_awaited(formula: Formula) -> Iterator[tuple[Node, bool]]:
    if isinstance(formula, Waiting | Relation) and formula.node:
        yield formula.node, isinstance(formula, Relation)
    elif isinstance(formula, Negated):
        yield from _lists_awaited(formula.part)
    elif isinstance(formula, Joined):
        for part in formula.parts:
            yield from _lists_awaited(part)


def _spend(allowance: list[int]) -> None:
    allowance[0] -= 1
    if allowance[0] < 0:
        raise LimitExceeded(TOO_MANY_COMBINATIONS)
