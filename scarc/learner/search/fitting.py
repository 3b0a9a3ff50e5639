"""Finds the condition that best explains one failure, in the light of its group."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from scarc.learner.candidates.arguments import candidates_for, is_incidental, is_prose, walk
from scarc.learner.candidates.candidate import (
    NAMED_BONUS,
    Candidate,
    Incident,
    last_key,
    prior_bonus,
)
from scarc.learner.candidates.numbers import STATED, finite, loosened
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.mentions import Mentions
from scarc.learner.search.successes import Packed, unpack
from scarc.learner.search.table import Table, rows_of
from scarc.learner.search.tree_search import STRATEGIES, ScoredCondition, SearchSpace
from scarc.learner.settings import Settings
from scarc.rules.call import Request
from scarc.rules.evaluator import example_reading
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import (
    ALWAYS,
    ORDER_OPS,
    Move,
    Predicate,
    Subject,
    Test,
    all_of,
    constant,
    tests_in,
)
from scarc.rules.reading import Reading
from scarc.secrets.scrub import REDACTED

_MOST_CANDIDATES = 120
_LONGEST_VALUE = 300
_OFTEN = 15
_FIELDS = ("program", "verb", "object", "operands", "flags")


class Fitter:
    """One tool's successes and failures, ready for many searches."""

    def __init__(
        self, successes: dict[Packed, int], failures: Sequence[Failure], settings: Settings
    ) -> None:
        self._settings = settings
        self._failures = failures
        self.successes = list(successes)
        self.rows = {failure: row for row, failure in enumerate(failures, len(successes))}
        calls = [*successes, *(failure.packed for failure in failures)]
        self.table = Table([_reading(packed) for packed in calls], list(successes.values()))

    def set_of(self, failures: Iterable[Failure]) -> int:
        return sum(1 << self.rows[failure] for failure in failures)

    def failures_in(self, calls: int) -> list[Failure]:
        return [self._failures[row] for row in rows_of(calls >> len(self.successes))]

    def blocked(self, parts: Iterable[Predicate]) -> int:
        return self.table.blocked(map(self.table.matches, parts))

    def fit(
        self, anchor: Failure, group: int, is_supported: Callable[[ScoredCondition], bool]
    ) -> list[Predicate] | None:
        """The parts of a conjunction that blocks the anchor and no success."""
        settings = self._settings
        candidates = self._candidates(anchor, group)
        # Where the error names something that never worked, whatever else the failures have in
        # common is coincidence, such as the folder that they all began in.
        is_named = any(map(self._is_named_culprit, candidates))

        def is_sound(draft: ScoredCondition) -> bool:
            return (draft.is_pointed_at or not is_named) and is_supported(draft)

        problem = SearchSpace(self.table, candidates, self.rows[anchor], group, is_sound, settings)
        STRATEGIES[settings.strategy](problem, Random(f"{settings.seed} {anchor.packed}"))
        return (
            self._finished(self._without_incidental_tests(problem.best.parts))
            if problem.best
            else None
        )

    def contradicted(self, anchor: Failure, group: int) -> tuple[Predicate, int] | None:
        """A simple condition that fits nearly the whole group, and its few successes."""
        size, found = group.bit_count(), []
        for one in self._candidates(anchor, group):
            blocked = self._blocked_by(one)
            if 10 * (blocked & group).bit_count() >= 9 * size:
                found.append(((blocked & self.table.successes).bit_count(), one))
        worked, best = min(found, key=lambda pair: pair[0], default=(0, None))
        if best is None or not 0 < 4 * worked <= size:
            return None
        return all_of(*(part.predicate for part in best.lineage)), worked

    def _without_incidental_tests(self, chosen: Sequence[Candidate]) -> list[Candidate]:
        """An error also says where it happened, as in "cannot delete pods in namespace web".

        If the place were part of the cause, the rest would have worked in other places. The more
        of the successes were elsewhere, the more it says that the rest never did.
        """
        parts, successes = list(chosen), self.table.successes
        for one in reversed(chosen):
            rest = [other for other in parts if other is not one]
            here = (self._blocked_by(one) & successes).bit_count()
            if here < _OFTEN or any(one in other.lineage for other in rest):
                continue
            is_enough = any(other.stands_alone and other.is_named for other in rest)
            is_doubtful = _is_guessed_bound(one) or (
                one.is_only_named and one.bits + math.log2(len(self.successes) / here) > NAMED_BONUS
            )
            if is_enough and is_doubtful and not self._blocked_by(*rest) & successes:
                parts = rest
        return parts

    def _is_named_culprit(self, one: Candidate) -> bool:
        if not (one.is_named and one.stands_alone and one.bonus >= NAMED_BONUS):
            return False
        subject = next(tests_in(one.predicate)).subject
        # Where most values are new, as users' names are, never having worked is no sign.
        is_telling = _is_viewed(subject) or self.table.column(subject).novelty < 0.3
        return is_telling and not self._blocked_by(one) & self.table.successes

    def _blocked_by(self, *candidates: Candidate) -> int:
        parts = (part for one in candidates for part in one.lineage)
        return self.table.blocked(self.table.matches(p.predicate, p.needle) for p in parts)

    def exactly(self, failure: Failure) -> list[Predicate] | None:
        """This call again, for a refusal that nothing more general explains."""
        values = [
            (subject, value)
            for subject, value in walk(Subject(()), failure.shown.args)
            if not isinstance(value, list | dict) and value == value
            if REDACTED not in str(value) and len(str(value)) <= _LONGEST_VALUE
        ]
        telling = [(s, v) for s, v in values if not is_prose(s) and not is_incidental(s, v)]
        for chosen in [telling, values] if failure.is_marked_bad else [telling]:
            parts: list[Predicate] = [Test(s, "==", constant(v)) for s, v in dict(chosen).items()]
            blocked = self.blocked(parts)
            if parts and blocked >> self.rows[failure] & 1 and not blocked & self.table.successes:
                return parts
        return None

    def _candidates(self, anchor: Failure, group: int) -> list[Candidate]:
        table, call, row = self.table, anchor.shown, self.rows[anchor]
        texts = [value for _, value in walk(Subject(()), call.args) if isinstance(value, str)]
        cause, clues = anchor.complaint.cause, Mentions(anchor.complaint.detail, texts)
        folders = table.readings[row].folders
        incident = Incident(cause, clues, table, group, folders, call.status == "refused")
        try:
            offered = list(candidates_for(incident, call.tool, call.args, call.context))
        except LimitExceeded:
            return []
        found: dict[tuple[Predicate, ...], Candidate] = {}
        for one in sorted(offered, key=lambda one: one.net_bits):
            key = tuple(part.predicate for part in one.lineage)
            if key in found or len(found) == _MOST_CANDIDATES or _has_secret(key):
                continue
            if self._blocked_by(one) >> row & 1:
                found[key] = one
        if len(self.successes) < 3 and not any(one.is_named for one in found.values()):
            return list(_kept_narrow(found.values()))
        return list(found.values())

    def _finished(self, chosen: Sequence[Candidate]) -> list[Predicate]:
        parts = [one.predicate for one in chosen]
        for at, one in enumerate(chosen):
            test = one.predicate
            if isinstance(test, Test) and _is_guessed_bound(one):
                others = self.blocked(parts[:at] + parts[at + 1 :]) & self.table.successes
                worked = finite(self.table.column(test.subject).values_in(others))
                parts[at] = loosened(test, worked)
        return sorted((part for part in parts if part != ALWAYS), key=_reading_order)


def _is_guessed_bound(one: Candidate) -> bool:
    is_bound = isinstance(one.predicate, Test) and one.predicate.op in ORDER_OPS
    return is_bound and STATED not in dict(one.explains)


def _reading_order(part: Predicate) -> tuple[int, str]:
    """`git`, `push`, `--force`: what is done comes before how, and to what."""
    subject = next(tests_in(part)).subject
    field = "" if Move.PATH in subject.steps else last_key(subject)
    return _FIELDS.index(field) if field in _FIELDS else len(_FIELDS), str(subject.steps[:1])


def _reading(packed: Packed) -> Reading:
    try:
        return example_reading(Request("", *unpack(packed)))
    except LimitExceeded:
        return example_reading(Request("", {}))


def _has_secret(parts: Sequence[Predicate]) -> bool:
    return any(REDACTED.lower() in repr(test).lower() for test in tests_in(all_of(*parts)))


def _kept_narrow(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """With no sign of which argument was the trouble, a rule keeps them all."""
    for one in candidates:
        match one.predicate:
            case Test(Subject(_, None) as subject, "==") if not _is_viewed(subject):
                yield replace(one, explains=one.explains + prior_bonus(repr(one.slot), 4.5))
            case _:
                yield one


def _is_viewed(subject: Subject) -> bool:
    return any(isinstance(step, Move) for step in subject.steps)
