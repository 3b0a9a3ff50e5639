"""Groups failures by cause, and decides whether the evidence is enough for a rule."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from scarc.learner.candidates.numbers import STATED
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.error_text import template
from scarc.learner.failures.evidence import Failure
from scarc.learner.search.successes import words_of
from scarc.learner.search.table import Table
from scarc.learner.search.tree_search import ScoredCondition
from scarc.rules.model import ORDER_OPS, Test, tests_in
from scarc.rules.views.shell.arguments import script_in

_BITS_OF_ONE_REFUSAL = 12
_BITS_OF_A_PLAIN_RULE = 7
_BITS_OF_A_USUAL_SUSPECT = 4.5
_BITS_OF_TWO_GUESSES = 8
_SCATTERED = 4
_MEETINGS_EXPECTED = 2
_ENOUGH_SUCCESSES = 20
_MANY_SUCCESSES = 100
_HARDLY_EVER = 0.01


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
    own |= {f"{word}s" for word in own}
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


def could_suffice(group: Sequence[Failure], threshold: float) -> bool:
    """An error in unknown words may yet prove to be a refusal."""
    is_unknown = group[0].complaint.cause is Cause.UNEXPLAINED
    return (runs_of(group) if is_unknown else disequilibrium(group)) >= threshold


class EvidenceTest(NamedTuple):
    """What a condition must show before it becomes a rule for a group."""

    group: Sequence[Failure]
    table: Table
    threshold: float

    @property
    def successes(self) -> int:
        return len(self.table.counts)

    def is_met(self, draft: ScoredCondition, covered: Sequence[Failure]) -> bool:
        cause = covered[0].complaint.cause
        if cause is Cause.UNEXPLAINED and self._is_spelled_out(draft, covered[0]):
            return runs_of(covered) >= self.threshold
        if disequilibrium(covered) < self.threshold:
            return False
        if self._is_coincidence(draft, covered):
            return False
        if cause is Cause.OVER_LIMIT and not (draft.is_pointed_at or _has_bound(draft)):
            return False
        if self._is_enough_at_once(draft, covered[0]):
            return draft.bits <= self._bits_allowed(draft, covered)
        return runs_of(covered) >= min(2, 2 * self.threshold) and self._is_no_chance(draft, covered)

    def _is_coincidence(self, draft: ScoredCondition, covered: Sequence[Failure]) -> bool:
        """Things that each work, and are so rare that they would not have met in any case."""
        if self.successes < _MANY_SUCCESSES or _independent(covered) >= _SCATTERED:
            return False
        is_short = draft.bits < _BITS_OF_TWO_GUESSES and len(draft.parts) < 3
        if is_short or any(part.parent for part in draft.parts):
            return False
        table = self.table
        worked = [
            table.blocked([table.matches(p.predicate)]) & table.successes for p in draft.parts
        ]
        expected = self.successes * math.prod(one.bit_count() / self.successes for one in worked)
        return all(worked) and expected < _MEETINGS_EXPECTED

    def _bits_allowed(self, draft: ScoredCondition, covered: Sequence[Failure]) -> float:
        """Where one error meets calls that have nothing in common, it is probably not about them.

        An account that is disabled refuses every call, and each has something new in it.
        """
        is_stray = _independent(covered) == 1 and _independent(self.group) >= _SCATTERED
        if is_stray and not draft.is_pointed_at and covered[0].shown.status != "refused":
            return _BITS_OF_A_USUAL_SUSPECT
        return _BITS_OF_ONE_REFUSAL + 4 * (len(covered) - 1)

    def _is_spelled_out(self, draft: ScoredCondition, failure: Failure) -> bool:
        """A refusal in any language: the error gives a limit that every success keeps to, or names
        a new value of an argument that hardly ever has one."""
        if self.successes < _MANY_SUCCESSES or draft.bits > 0 or _is_script(failure):
            return False
        first, *others = draft.parts
        if others or not first.is_named or not isinstance(first.predicate, Test):
            return False
        column = self.table.column(first.predicate.subject)
        is_settled = column.worked.total() >= _MANY_SUCCESSES and column.novelty < _HARDLY_EVER
        return STATED in dict(first.explains) or (is_settled and not _has_bound(draft))

    def _is_enough_at_once(self, draft: ScoredCondition, failure: Failure) -> bool:
        cause = failure.complaint.cause
        if cause is Cause.DENIED or failure.shown.status == "refused":
            return True
        # A script has so many features that one of them is always new.
        is_plain = (
            draft.bits <= _BITS_OF_A_PLAIN_RULE
            and self.successes >= _ENOUGH_SUCCESSES
            and not _is_script(failure)
        )
        if cause is Cause.RULED_OUT:
            return draft.is_pointed_at
        if cause.is_refusal:
            return draft.is_pointed_at or is_plain
        return self.threshold <= cause.weight and (draft.is_pointed_at or is_plain)

    def _is_no_chance(self, draft: ScoredCondition, covered: Sequence[Failure]) -> bool:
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


def _is_script(failure: Failure) -> bool:
    return script_in(failure.shown.tool, failure.shown.args) is not None


def _independent(failures: Sequence[Failure]) -> int:
    """The same call again shows that it fails, but not which part of it is the cause."""
    return min(runs_of(failures), len({failure.packed for failure in failures}))


def _has_bound(draft: ScoredCondition) -> bool:
    return any(test.op in ORDER_OPS for part in draft.parts for test in tests_in(part.predicate))
