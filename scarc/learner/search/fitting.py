"""The best condition for one failure, among others that seem to have its cause."""

from collections.abc import Container, Iterator, Mapping, Sequence
from math import log2
from random import Random
from typing import NamedTuple

from scarc.learner.candidates import numbers, values
from scarc.learner.candidates.candidate import MANY, Candidate, Pool
from scarc.learner.candidates.drawing import draw, scopes_of
from scarc.learner.candidates.facts import Facts
from scarc.learner.candidates.table import Observed, Rows, Table
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.error_text import read_error
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.mentions import Mentions
from scarc.learner.search.score import BLOCKS_FROM, Posterior
from scarc.learner.search.space import Scored, SearchSpace
from scarc.learner.search.tree_search import STRATEGIES
from scarc.learner.settings import Settings
from scarc.rules.call import Call
from scarc.rules.model import Predicate, all_of, conjuncts
from scarc.rules.reading import Steps
from scarc.secrets.scrub import scrub_call

_MOST_TESTS = 5
_HEADS = ("shell.program", "shell.subcommand")  # which are written first
# Where a policy came in partway through a log, no small rules are fitted around its first days.
_FAR_BETTER = 20  # bits
_FAILURES_A_CONTRADICTION = 8


class Fit(NamedTuple):
    condition: Predicate
    posterior: Posterior
    failures: list[int]  # the numbers of those that it explains
    runs: int
    nearest: list[Call]  # successes that one test keeps out
    tests: frozenset[object]  # as the search had them, so that it can be told to avoid them
    values: int = 1  # in its longest list
    contradictions: int = 0  # successes that it blocks. With any, it is only reported.


class Successes:
    """A tool's sample of successes, as one table for each list that rules may pick from."""

    def __init__(self, calls: Mapping[int, Call], facts: Mapping[int, Facts]) -> None:
        self.calls = [Observed(call, facts.get(at)) for at, call in calls.items()]
        self.facts = facts
        self._tables: dict[Steps, Table] = {}

    def table(self, scope: Steps) -> Table:
        if scope not in self._tables:
            self._tables[scope] = Table(self.calls, scope, doubt_counts=True)
        return self._tables[scope]


class Fitter:
    def __init__(
        self,
        successes: Successes,
        failures: Sequence[Failure],
        settings: Settings,
        refuted: Container[frozenset[object]] = (),
    ) -> None:
        self._successes, self._failures = successes, failures
        self._settings, self._refuted = settings, refuted
        # Tests are drawn from calls without their secrets, so no rule holds one.
        shown = [(one, scrub_call(one.call)) for one in failures]
        self._calls = [Observed(call, successes.facts.get(one.at)) for one, call in shown]
        self._mentions = [
            Mentions((one.complaint if call is one.call else read_error(call)).detail, call.args)
            for one, call in shown
        ]
        self._tables: dict[Steps, Table] = {}

    def searches(self, anchor: int, left: Sequence[int], floor: float) -> Iterator[SearchSpace]:
        """One for each scope. `left` is the failures that are still to be explained."""
        runs = [one.run for one in self._failures]
        for scope in scopes_of(self._calls[anchor]):
            if scope not in self._tables:
                self._tables[scope] = Table(self._calls, scope, doubt_counts=False)
            table, causes = self._tables[scope], self._failures[anchor].complaint.causes
            successes, is_typed = self._successes.table(scope), self._settings.is_certain
            pool = Pool(successes, table, self._mentions, anchor, causes, is_typed)
            draw(pool)
            rows = sum(table.spans[number] for number in left)
            space = SearchSpace(pool, rows, runs, self._settings, self._refuted, floor)
            STRATEGIES[self._settings.strategy](space, Random(self._settings.seed))
            yield space

    def fit(
        self, anchor: int, left: Sequence[int], floor: float, *, whole: bool = False
    ) -> Fit | None:
        """With `whole`, only a condition that explains all that are left."""
        spaces = list(self.searches(anchor, left, floor))
        found = [
            (answer, space)
            for space in spaces
            for answer in space.answers
            if not whole or space.pool.failures.count(answer.failures) == len(left)
        ]
        to_beat = max((answer.rank for answer, _ in found), default=0) + _FAR_BETTER
        for space in () if whole else spaces:
            if named := _what_is_named(space, [answer for answer, _ in found]):
                return fit_of(space.pool, named, named.parts)
        for space in () if whole else spaces:
            for one in sorted(space.singles, key=lambda one: -one.rank):
                blocked = space.pool.successes.count(one.successes)
                is_needed = one.runs > max((answer.runs for answer, _ in found), default=0)
                if (
                    is_needed
                    and one.rank > to_beat
                    and 0 < blocked * _FAILURES_A_CONTRADICTION <= one.runs
                ):
                    return fit_of(space.pool, one, one.parts)._replace(contradictions=blocked)
        if not found:
            return None
        best, space = max(found, key=lambda pair: pair[0].rank)
        if best.is_list:
            general = [one for one in space.answers if _stands_for(one, best, space.pool)]
            best = max(general, key=lambda one: one.rank, default=best)
        parts = list(best.parts) if whole else _with_rivals(best, space, self._settings.margin)
        return fit_of(space.pool, best, parts)


def _what_is_named(space: SearchSpace, answers: Sequence[Scored]) -> Scored | None:
    """What the errors name, where the best answer ignores it and may well be an accident.

    It may be if it explains few of the failures, or is a count or a past that denials share.
    """
    best = max(answers, key=lambda one: one.rank, default=None)
    if best is None or any(part.clues for part in best.parts):
        return None
    is_guess = any(part.direction or part.place.fact for part in best.parts)
    is_shared = is_guess and space.pool.causes == (Cause.DENIED,)
    named = [
        one
        for one in space.singles
        if one.parts[-1].clues and space.is_allowed(one) and one.posterior.confidence >= BLOCKS_FROM
        if best.missed > 1 / 2 or (is_shared and one.is_list and one.runs >= best.runs)
    ]
    return max(named, key=lambda one: one.rank, default=None)


def _stands_for(general: Scored, listed: Scored, pool: Pool) -> bool:
    """A list catches no new value. So it yields to a cause of most of its failures, unless the
    errors name the listed values and that cause has nothing to do with them."""
    named = {clue for part in listed.parts if part.values > 1 for clue in part.clues}
    return (
        not general.is_list
        and general.runs > 1
        and 2 * pool.failures.count(general.failures) > pool.failures.count(listed.failures)
        and general.posterior.confidence >= BLOCKS_FROM
        and (not named or any(named & part.clues.keys() for part in general.parts))
    )


def _with_rivals(best: Scored, space: SearchSpace, margin: float) -> list[Candidate]:
    """Where another condition explains the same failures nearly as well, the rule needs both."""
    parts, rows, table = list(best.parts), best.failures, space.pool.failures
    is_named = any(part.is_named for part in parts)
    for rival in sorted(space.answers, key=lambda one: -one.rank):
        topics = {topic for part in parts for topic in _topics(part)}
        new = [part for part in rival.parts if topics.isdisjoint(_topics(part))]
        if (
            rival.rank > best.rank - margin
            and (best.is_list or not rival.is_list)
            and (not is_named or all(part.is_named for part in new))
            and table.ends(rival.failures & rows) == table.ends(rows)
            and len(parts) + len(new) <= _MOST_TESTS
            and not any(part.place.fact for part in (*new, *parts))
        ):
            parts, rows = parts + new, rows & rival.failures
    parts += _only_writes(parts, rows, space.pool)
    return parts + _coincidence(parts, rows, space)


def _coincidence(parts: Sequence[Candidate], rows: Rows, space: SearchSpace) -> list[Candidate]:
    """With few successes, what all the failures share and they seldom do is likely to matter."""
    pool = space.pool
    draws = min(space.draws(rows)[0], pool.failures.distinct(pool.failures.numbers(rows)))
    total = len(pool.successes.calls)
    if total >= MANY or any(part.is_named or part.place.fact for part in parts):
        return []
    topics = {topic for part in parts for topic in _topics(part)}

    def odds(one: Candidate) -> float:
        return one.bits + draws * log2((total + 2) / (pool.successes.count(one.successes) + 1))

    shared = [
        one
        for one in pool.found.values()
        if one.failures & rows == rows and one.values == 1 and not (one.direction or one.place.fact)
        if 2 * pool.successes.count(one.successes) < total
        if {*one.place.parents} <= {*parts} and topics.isdisjoint(_topics(one))
    ]
    return [one for one in sorted(shared, key=odds)[-1:] if draws > 1 and odds(one) > 0]


def _only_writes(parts: Sequence[Candidate], rows: Rows, pool: Pool) -> list[Candidate]:
    """Where every call that was denied is a write, reading may well be allowed."""
    is_proof = pool.failures.count(rows) > 1 or not any(part.is_named for part in parts)
    if Cause.DENIED not in pool.causes or not is_proof:
        return []
    families = [
        one
        for one in pool.found.values()
        if one.family and one.failures & rows == rows and not one.place.parents
    ]
    widest = max(families, key=lambda one: one.family, default=None)
    is_implied = any(part.place.kind == "sql.targets" for part in parts)
    is_tested = widest and any(part.place.column == widest.place.column for part in parts)
    return [widest] if widest and not is_implied and not is_tested else []


def _topics(part: Candidate) -> set[object]:
    """What a test is about: its value, however that is viewed, and what the error says of it."""
    root, steps = part.place.subject.root, part.place.subject.steps
    return {(root, *(step for step in steps if isinstance(step, str | int))), *part.clues}


def fit_of(pool: Pool, best: Scored, parts: Sequence[Candidate]) -> Fit:
    tests: list[Predicate] = []
    nearest: list[Call] = []
    for part in sorted(parts, key=lambda one: one.place.kind not in _HEADS):
        others = [other for other in parts if part not in other.lineage]
        rows = pool.successes.rows
        for other in others:
            rows &= other.successes
        if part.direction:
            tests += conjuncts(numbers.settled(pool, part, rows, best.failures))
        else:
            tests += conjuncts(values.widened(pool, part, rows) if others else part.predicate)
        calls = zip(range(20), pool.successes.numbers(rows), strict=False)
        found = [pool.successes.calls[number].call for _, number in calls]
        nearest += sorted(found, key=lambda call: len(repr(call.args)))[:1]
    return Fit(
        all_of(*dict.fromkeys(tests)),
        best.posterior,
        list(pool.failures.numbers(best.failures)),
        best.runs,
        nearest[::-1],
        frozenset(part.predicate for part in best.parts),
        max(part.values for part in parts),
    )
