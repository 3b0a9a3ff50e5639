"""The best condition for one failure, among others that seem to have its cause."""

from collections.abc import Container, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from scarc.learner.candidates import numbers, values
from scarc.learner.candidates.candidate import Candidate, Pool
from scarc.learner.candidates.drawing import draw, scopes_of
from scarc.learner.candidates.facts import Facts
from scarc.learner.candidates.table import Observed, Table
from scarc.learner.failures.error_text import read_error
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.mentions import Mentions
from scarc.learner.search import choosing
from scarc.learner.search.score import Posterior
from scarc.learner.search.space import Scored, SearchSpace
from scarc.learner.search.tree_search import STRATEGIES
from scarc.learner.settings import Settings
from scarc.rules.call import Call
from scarc.rules.model import Predicate, all_of, conjuncts
from scarc.rules.reading import Steps
from scarc.secrets.scrub import scrub_call

_HEADS = ("shell.program", "shell.subcommand")  # which are written first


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
            space.add_exceptions()
            yield space

    def fit(self, anchor: int, left: Sequence[int], floor: float) -> Fit | None:
        spaces = list(self.searches(anchor, left, floor))
        answers = [answer for space in spaces for answer in space.answers]
        for space in spaces:
            if named := choosing.what_is_named(space, answers):
                return fit_of(space.pool, named, named.parts)
            if newer := choosing.contradicted(space, answers):
                blocked = space.pool.successes.count(newer.successes)
                return fit_of(space.pool, newer, newer.parts)._replace(contradictions=blocked)
        if not answers:
            return None
        space = max(
            (s for s in spaces if s.answers), key=lambda s: choosing.best_of(s.answers).rank
        )
        best = choosing.most_general(space)
        return fit_of(space.pool, best, choosing.narrowed(best, space, self._settings.margin))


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
