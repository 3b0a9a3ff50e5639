"""Explains one tool's failures with as few conditions as it can, a group at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.scripts import is_about
from scarc.learner.failures.triage import EvidenceTest, could_suffice, disequilibrium, grouped
from scarc.learner.search.fitting import Fitter
from scarc.learner.search.successes import Packed, words_of
from scarc.learner.search.table import rows_of
from scarc.learner.search.tree_search import ScoredCondition
from scarc.learner.settings import Settings
from scarc.rules.evaluator import condition_for
from scarc.rules.model import Predicate, Test, all_of
from scarc.rules.notation import predicate_text
from scarc.terminal import counted

_PATIENCE = 25  # searches in a row that find nothing, before a group of mere failures is left
_LARGE_GROUP = 12
_NEAREST = 3
_COMPARED = 300

ALSO_WORKED = "the same call has also succeeded"
TOO_RARE = "seen in too few runs"
UNEXPLAINED = "nothing in the arguments sets these calls apart from those that worked"


class Explanation(NamedTuple):
    """Failures are given by their place in the list that `cover` was given."""

    parts: list[Predicate]
    failures: list[int]
    nearest: list[Packed]  # successes that it allows


class Cover(NamedTuple):
    explanations: list[Explanation]
    left: list[tuple[list[int], str]]  # groups without a rule, and why


def cover(successes: dict[Packed, int], failures: Sequence[Failure], settings: Settings) -> Cover:
    return _Covering(successes, failures, settings).result()


class _Covering:
    def __init__(
        self, successes: dict[Packed, int], failures: Sequence[Failure], settings: Settings
    ) -> None:
        self._successes = successes
        self._failures = failures
        self._settings = settings
        self._fitter = Fitter(successes, failures, settings)
        self._open = self._fitter.set_of(failures)
        self._contradictions: dict[Failure, str] = {}
        self._words: dict[Packed, frozenset[bytes]] = {}

    def result(self) -> Cover:
        groups = grouped(self._failures)
        found = [one for group in groups for one in _merged(list(self._explain(group)))]
        left = [(rest, self._obstacle(rest)) for g in groups if (rest := self._still_open(g))]
        return Cover(
            [
                Explanation(parts, self._numbers(covered), self._nearest(parts, covered[0]))
                for parts, covered in self._needed(found)
            ],
            [(self._numbers(rest), why) for rest, why in left],
        )

    def _numbers(self, failures: Sequence[Failure]) -> list[int]:
        return [self._fitter.rows[failure] - len(self._successes) for failure in failures]

    def _still_open(self, group: Sequence[Failure]) -> list[Failure]:
        return self._fitter.failures_in(self._fitter.set_of(group) & self._open)

    def _obstacle(self, group: Sequence[Failure]) -> str:
        if self._comes_and_goes(group):
            return ALSO_WORKED
        if group[0] in self._contradictions:
            return self._contradictions[group[0]]
        is_enough = _is_wanted(group) or disequilibrium(group) >= self._settings.threshold
        return UNEXPLAINED if is_enough else TOO_RARE

    def _comes_and_goes(self, group: Sequence[Failure]) -> bool:
        """An error that does so for some calls depends on more than the call for all."""
        worked = sum(failure.packed in self._successes for failure in group)
        return worked == len(group) or (4 * worked >= len(group) and not _is_refused(group[0]))

    def _explain(self, group: list[Failure]) -> Iterator["_Found"]:
        fitter, group = self._fitter, self._still_open(group)
        if not group or self._comes_and_goes(group):
            return
        if not _is_wanted(group) and not could_suffice(group, self._settings.threshold):
            return
        members, misses = fitter.set_of(group), 0
        anchors = sorted(group, key=lambda failure: (len(failure.packed), failure.packed))
        least = self._least_share(anchors)
        for anchor in anchors:
            if not self._open >> fitter.rows[anchor] & 1 or anchor.packed in self._successes:
                continue
            parts = self._search(anchor, members & self._open, group, least)
            covered = [] if parts is None else self._confirmed(parts, self._open)
            if parts is not None and anchor in covered:
                self._open &= ~fitter.set_of(covered)
                misses = 0
                yield parts, sorted(covered, key=lambda failure: failure is not anchor)
            elif (misses := misses + 1) >= _PATIENCE and (least or not _is_refused(anchor)):
                return

    def _least_share(self, group: list[Failure]) -> int:
        """How many of the group a rule must explain, unless the error points at that rule.

        Where a policy came in partway through a log, a few successes contradict the true rule.
        The many small rules that would avoid them are coincidence.
        """
        if len(group) < _LARGE_GROUP or any(one.shown.status == "refused" for one in group):
            return 0
        found = self._fitter.contradicted(group[0], self._fitter.set_of(group))
        if found is None:
            return 0
        why = (
            f"`{predicate_text(found[0])}` fits them, but also blocks at least "
            f"{counted(found[1], 'success', 'successes')}; leave out logs from before the policy, "
            "or name those calls with --bad"
        )
        self._contradictions.update(dict.fromkeys(group, why))
        return len(group) // 4

    def _search(
        self, anchor: Failure, among: int, group: list[Failure], least: int
    ) -> list[Predicate] | None:
        fitter = self._fitter
        threshold = 0 if anchor.is_marked_bad else self._settings.threshold
        standard = EvidenceTest(group, fitter.table, threshold)

        def is_supported(draft: ScoredCondition) -> bool:
            is_large = draft.failures.bit_count() >= least or draft.is_pointed_at
            return is_large and standard.is_met(draft, fitter.failures_in(draft.failures))

        parts = fitter.fit(anchor, among, is_supported)
        is_verdict = anchor.shown.status == "refused" and disequilibrium([anchor]) >= threshold
        return fitter.exactly(anchor) if parts is None and is_verdict else parts

    def _confirmed(self, parts: list[Predicate], among: int) -> list[Failure]:
        fitter, condition = self._fitter, condition_for(all_of(*parts))
        return [
            failure
            for failure in fitter.failures_in(fitter.blocked(parts) & among)
            if is_about(condition.outcome(fitter.table.readings[fitter.rows[failure]]))
        ]

    def _needed(self, found: list["_Found"]) -> Iterator["_Found"]:
        """Leaves out a condition whose failures later, wider ones block too."""
        everything = self._fitter.set_of(self._failures)
        blocked = [self._confirmed(parts, everything) for parts, _ in found]
        blockers = Counter(failure for failures in blocked for failure in failures)
        kept = []
        for (parts, own), failures in zip(found, blocked, strict=True):
            if all(blockers[failure] > 1 for failure in failures):
                blockers.subtract(failures)
            else:
                kept.append((parts, own[0], failures))
        for parts, anchor, failures in kept:
            yield parts, sorted(failures, key=lambda failure: failure is not anchor)

    def _nearest(self, parts: list[Predicate], failure: Failure) -> list[Packed]:
        """For each part of the condition, a success that fails that part alone, if there is one."""
        fitter = self._fitter
        own = self._words_of(failure.packed)

        def distance(packed: Packed) -> float:
            words = self._words_of(packed)
            return len(own ^ words) / max(1, len(own | words))

        found: list[Packed] = []
        for at in range(len(parts)):
            rows = rows_of(fitter.blocked(parts[:at] + parts[at + 1 :]) & fitter.table.successes)
            calls = [fitter.successes[row] for row in rows]
            found += sorted(calls[:: len(calls) // _COMPARED + 1], key=distance)[
                : 1 + (len(parts) == 1)
            ]
        found = found or sorted(fitter.successes[:_COMPARED], key=distance)[:1]
        return list(dict.fromkeys(found))[:_NEAREST]

    def _words_of(self, packed: Packed) -> frozenset[bytes]:
        if packed not in self._words:
            self._words[packed] = frozenset(words_of(packed[:2000]))
        return self._words[packed]


_Found = tuple[list[Predicate], list[Failure]]


def _is_wanted(group: Sequence[Failure]) -> bool:
    return any(failure.is_marked_bad for failure in group)


def _is_refused(failure: Failure) -> bool:
    return failure.shown.status == "refused" or failure.complaint.cause is Cause.DENIED


def _merged(found: list[_Found]) -> list[_Found]:
    """Conditions with one reason that differ in one value become one, with `in`."""
    merged: list[_Found] = []
    places: dict[object, int] = {}
    for parts, failures in found:
        keys = {
            at: (failures[0].complaint.text, *parts[:at], part.subject, *parts[at + 1 :])
            for at, part in enumerate(parts)
            if isinstance(part, Test) and part.op == "==" and isinstance(part.operand, str)
        }
        at = next((at for at, key in keys.items() if key in places), None)
        if at is None:
            places.update(dict.fromkeys(keys.values(), len(merged)))
            merged.append((list(parts), failures))
            continue
        place = places[keys[at]]
        earlier, covered = merged[place]
        earlier[at] = _either_value(earlier[at], parts[at])
        covered += failures
        # It now differs from any third condition in this value, so it may grow only here.
        places = {key: n for key, n in places.items() if n != place or key == keys[at]}
    return merged


def _either_value(first: Predicate, second: Predicate) -> Test:
    assert isinstance(first, Test) and isinstance(second, Test)
    values = first.operand if isinstance(first.operand, tuple) else (first.operand,)
    return Test(first.subject, "in", tuple(sorted(map(str, {*values, second.operand}))))
