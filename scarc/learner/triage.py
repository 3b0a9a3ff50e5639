"""Groups failures by cause, and decides whether the evidence is enough for a rule."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from scarc.learner.causes import Cause
from scarc.learner.errortext import template
from scarc.learner.evidence import Failure
from scarc.learner.scripts import script_in
from scarc.learner.search import Draft
from scarc.learner.successes import words_of
from scarc.rules.model import ORDER_OPS, tests_in

_BITS_OF_ONE_REFUSAL = 12
_BITS_OF_A_PLAIN_RULE = 7
_ENOUGH_SUCCESSES = 20


def grouped(failures: Sequence[Failure]) -> list[list[Failure]]:
    """Two errors go together if they are alike but for names, or but for their calls' words."""
    leaders: dict[object, int] = {}
    parents = list(range(len(failures)))

    def root(number: int) -> int:
        while parents[number] != number:
            parents[number] = number = parents[parents[number]]
        return number

    for number, failure in enumerate(failures):
        for wording in _wordings(failure):
            other = leaders.setdefault((failure.complaint.cause, wording), number)
            first, second = sorted((root(other), root(number)))
            parents[second] = first
    groups: dict[int, list[Failure]] = {}
    for number, failure in enumerate(failures):
        groups.setdefault(root(number), []).append(failure)
    return sorted(groups.values(), key=lambda g: (-g[0].complaint.cause.weight, -len(g)))


def _wordings(failure: Failure) -> list[str]:
    cause, text, _ = failure.complaint
    if cause is Cause.SYNTAX:
        text = text.rpartition(": ")[2]  # what comes before is a scrap of the script
    general = template(text)
    own = {word.decode() for word in words_of(failure.packed)}
    masked = " ".join("_" if word in own else word for word in general.split())
    opening = masked.partition("_")[0]
    # Errors that go on to quote their calls must not be grouped by what those calls share.
    is_quoting = cause is Cause.UNEXPLAINED and opening.count(" ") > 2
    return [general, re.sub(r"_(?: _)+", "_", masked), *[opening] * is_quoting]


def runs_of(failures: Sequence[Failure]) -> int:
    return len(set().union(*(failure.runs for failure in failures)))


def disequilibrium(failures: Sequence[Failure]) -> float:
    """Retries within a run count once."""
    return failures[0].complaint.cause.weight * runs_of(failures)


class Standard(NamedTuple):
    """What a condition must show before it becomes a rule for a group."""

    group: Sequence[Failure]
    successes: int
    threshold: float

    def is_met(self, draft: Draft, covered: Sequence[Failure]) -> bool:
        if disequilibrium(covered) < self.threshold:
            return False
        cause = covered[0].complaint.cause
        if cause is Cause.OVER_LIMIT and not (draft.is_pointed_at or _has_bound(draft)):
            return False
        if self._is_enough_at_once(draft, covered[0]):
            return draft.bits <= _BITS_OF_ONE_REFUSAL + 4 * (len(covered) - 1)
        return runs_of(covered) >= min(2, 2 * self.threshold) and self._is_no_chance(draft, covered)

    def _is_enough_at_once(self, draft: Draft, failure: Failure) -> bool:
        cause = failure.complaint.cause
        if cause is Cause.DENIED or failure.shown.status == "refused":
            return True
        # A script has so many features that one of them is always new.
        is_plain = (
            draft.bits <= _BITS_OF_A_PLAIN_RULE
            and self.successes >= _ENOUGH_SUCCESSES
            and script_in(failure.shown.tool, failure.shown.args) is None
        )
        if cause is Cause.RULED_OUT:
            return draft.is_pointed_at
        if cause.is_refusal:
            return draft.is_pointed_at or is_plain
        return self.threshold <= cause.weight and (draft.is_pointed_at or is_plain)

    def _is_no_chance(self, draft: Draft, covered: Sequence[Failure]) -> bool:
        """If the failures had struck calls at random, would so short a condition single them out?

        The first failure is not evidence, since the condition was drawn from it.
        """
        if draft.is_pointed_at and draft.bits <= 1:
            return True
        found, among = _independent(covered), _independent(self.group)
        surprise = sum(math.log2(1 + self.successes / (among - n)) for n in range(1, found))
        is_minority = 2 * found < among
        is_silent = covered[0].complaint.cause is Cause.SILENT
        return found > 1 and surprise >= draft.bits - 1 + 4 * (is_minority + is_silent)


def _independent(failures: Sequence[Failure]) -> int:
    """The same call again shows that it fails, but not which part of it is the cause."""
    return min(runs_of(failures), len({failure.packed for failure in failures}))


def _has_bound(draft: Draft) -> bool:
    return any(test.op in ORDER_OPS for part in draft.parts for test in tests_in(part.predicate))
