"""Replaces many narrow rules with one that is shorter, covers them and blocks no success."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import TypeVar

from scarc.consolidation.reduction import (
    Member,
    holds,
    live,
    reduce,
    replace,
    set_aside_if_contradictory,
)
from scarc.learner.search.separate import separate
from scarc.library.diff import uncovered
from scarc.prover.examples import blocked_examples
from scarc.prover.implication import Prover
from scarc.prover.lattice import hull, least_upper_bound, options
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import applies, blocks
from scarc.rules.model import (
    ALWAYS,
    Predicate,
    Rule,
    Test,
    all_of,
    conjuncts,
    reads_time,
    tests_in,
)
from scarc.rules.notation import predicate_text
from scarc.rules.patterns import escape
from scarc.rules.values import Json

Item = TypeVar("Item")

_FEWEST_VALUES = 3  # for one rule's list to count as many narrow rules
_MOST_EXAMPLES = 40
_REFINEMENTS = 3
_SHORTEST_AFFIX = 3
_TO_WORD_EDGE = re.compile(r"(?s).*[\W_]")


def generalize(
    entries: list[Member], evidence: Sequence[Call], intact: Container[Test]
) -> list[Rule]:
    """Widens and reduces until neither changes anything. Returns the wider rules that it made."""
    by_tool: dict[str, list[Call]] = {}
    for call in evidence:
        by_tool.setdefault(call.tool, []).append(call)
    for entry in live(entries):
        if not entry.is_fixed:
            set_aside_if_contradictory(entry)
    made: list[Rule] = []
    tried: set[tuple[Rule, ...]] = set()
    while True:
        known = len(tried)
        for alike in (_by_reason, _by_subjects):
            for group in _groups(entries, alike):
                rules = tuple(entry.rule for entry in group)
                if rules not in tried:
                    tried.add(rules)
                    calls = (by_tool[tool] for tool in by_tool if applies(rules[0], tool))
                    made += _widen(group, list(chain(*calls)))
        reduce(entries, intact)
        if len(tried) == known:
            return made


def _by_subjects(rule: Rule) -> object:
    return frozenset(test.subject for test in tests_in(rule.condition))


def _by_reason(rule: Rule) -> object:
    """Learned reasons quote the error, which often names the value that was refused."""
    return re.sub(r"\S*[\d/'\"@_]\S*", "", rule.reason) or _by_subjects(rule)


def _groups(entries: list[Member], alike: Callable[[Rule], object]) -> list[list[Member]]:
    groups: dict[object, list[Member]] = {}
    for entry in live(entries):
        rule = entry.rule
        # Evidence is taken a call at a time, which says nothing of a rule that sees the run.
        if not entry.is_fixed and not reads_time(rule.condition):
            key = rule.mode, frozenset(rule.tools), frozenset(rule.tool_patterns), alike(rule)
            groups.setdefault(key, []).append(entry)
    return [group for group in groups.values() if len(group) > 1 or _is_many(group[0].rule)]


def _is_many(rule: Rule) -> bool:
    return any(len(options(part)) >= _FEWEST_VALUES for part in conjuncts(rule.condition))


def _widen(group: list[Member], calls: list[Call]) -> list[Rule]:
    """With no success on record for the tool, nothing says how far is too far."""
    successes = [call.request for call in calls if call.status == "ok"]
    prover = Prover(entry.rule for entry in group)
    mistaken = {id(rule) for call in successes for rule in prover.blockers(call)}
    group = [entry for entry in group if id(entry.rule) not in mistaken]
    if not successes or not group or (len(group) == 1 and not _is_many(group[0].rule)):
        return []
    rules = [entry.rule for entry in group]
    bound = least_upper_bound(rules)
    examples = [example for entry in group for example in entry.examples]
    blocked, allowed = (
        [e.request for e in examples if e.blocked == verdict] for verdict in (True, False)
    )
    blocked += [call.request for call in calls if call.failed and blocks(bound, call.request)]
    for condition in chain(_learned(rules, bound, blocked, successes + allowed), _relaxed(bound)):
        wider = bound._replace(condition=condition)
        if (
            condition != ALWAYS
            and len(predicate_text(condition)) < len(predicate_text(bound.condition))
            and all(holds(example, wider) for example in examples)
            and not any(blocks(wider, call) for call in successes)
            and not any(uncovered(rules, Prover([wider])))
        ):
            replace(group, wider, "generalized")
            return [wider]
    return []


def _learned(
    rules: list[Rule], bound: Rule, blocked: list[Request], allowed: list[Request]
) -> Iterator[Predicate]:
    """The learner's answers. Each call that one misses is shown to it for the next."""
    blocked = _spread(blocked) + blocked_examples(bound, count=_FEWEST_VALUES * (not blocked))
    for rule in _spread(rules):
        if not any(blocks(rule, call) for call in blocked):
            blocked += blocked_examples(rule)
    for _ in range(_REFINEMENTS):
        condition = separate(blocked, allowed)
        if condition is None:
            return
        yield condition
        prover = Prover([bound._replace(condition=condition)])
        missed = list(islice(filter(None, (prover.implication(r).call for r in rules)), 3))
        if not missed:
            return
        blocked += missed


def _spread(items: list[Item]) -> list[Item]:
    return items[:: len(items) // _MOST_EXAMPLES + 1]


def _relaxed(bound: Rule) -> Iterator[Predicate]:
    """The least upper bound with one of its lists of options loosened, or else left out."""
    parts = conjuncts(bound.condition)
    places = [at for at, part in enumerate(parts) if len(options(part)) > 1]
    places.sort(key=lambda at: -len(options(parts[at])))
    for at in places:
        for looser in chain(_affixes(parts[at]), filter(None, [hull(parts[at])])):
            yield all_of(*parts[:at], looser, *parts[at + 1 :])
    for at in places:
        if len(options(parts[at])) >= _FEWEST_VALUES:
            yield all_of(*parts[:at], *parts[at + 1 :])


def _affixes(part: Predicate) -> Iterable[Test]:
    """The whole words with which all of some texts begin, or end."""
    tests = [test for option in options(part) for test in tests_in(option)]
    texts: list[Json] = [test.operand for test in tests]
    if not texts or not all(isinstance(text, str) for text in texts):
        return
    is_whole = all(test.op in ("==", "in") for test in tests)
    for direction, anchored in ((1, "^{}"), (-1, "{}$")):
        columns = zip(*(text[::direction] for text in texts), strict=False)
        shared = (column[0] for column in takewhile(lambda one: len(set(one)) == 1, columns))
        common = _TO_WORD_EDGE.match("".join(shared))
        if common and len(affix := common[0][::direction]) >= _SHORTEST_AFFIX:
            if is_whole:
                yield Test(tests[0].subject, "matches", anchored.format(escape(affix)))
            else:
                yield Test(tests[0].subject, "contains", affix)
