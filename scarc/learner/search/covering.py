"""Explains one tool's failures, a group at a time, and says why the others have no rule."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scarc.gate.matcher import Matcher
from scarc.learner.candidates.facts import Facts
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.candidates.values import MOST_LISTED
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.groups import runs_of
from scarc.learner.search import modes, score
from scarc.learner.search.checking import rules_matching
from scarc.learner.search.fitting import Fit, Fitter, Successes
from scarc.learner.settings import Settings
from scarc.rules.call import Call
from scarc.rules.model import (
    Mode,
    Predicate,
    Rule,
    Subject,
    Test,
    all_of,
    conjuncts,
    constant,
    constants_of,
    run_lists_in,
)
from scarc.rules.notation import can_be_key
from scarc.secrets.scrub import scrub_call

_AT_A_TIME = 256  # failures in one table
_MOST_MISSES = 30  # searches in one group that find nothing
_MOST_SEARCHES = 400
_FLOOR = -1.5  # bits over chance, below which no condition is even a warning
_LONGEST_EXACT = 400


class Lesson(NamedTuple):
    fit: Fit
    mode: Mode
    failures: list[Failure]


class Cover(NamedTuple):
    lessons: list[Lesson]
    unsearched: list[int]  # the groups that were past the limit


def cover(
    sample: Mapping[int, Call],
    facts: Mapping[int, Facts],
    groups: Sequence[Sequence[Failure]],
    refuted: frozenset[frozenset[object]],
    settings: Settings,
) -> Cover:
    covering = _Covering(Successes(sample, facts), refuted, settings)
    unsearched, guesses = [], 0
    for number, group in enumerate(groups):
        is_guess = group[0].complaint.cause is Cause.UNEXPLAINED and runs_of(group) == 1
        if covering.searches < _MOST_SEARCHES and not (is_guess and guesses >= _MOST_MISSES):
            before = len(covering.lessons)
            covering.explain(group)
            guesses += 1 if is_guess and len(covering.lessons) == before else 0
        else:
            unsearched.append(number)
    return Cover(covering.lessons, unsearched)


class _Covering:
    def __init__(
        self, successes: Successes, refuted: frozenset[frozenset[object]], settings: Settings
    ) -> None:
        self._successes, self._refuted, self._settings = successes, refuted, settings
        self._rules: list[Rule] = []
        self._matcher = Matcher(())
        self.lessons: list[Lesson] = []
        self.searches = 0

    def explain(self, group: Sequence[Failure]) -> None:
        misses = 0
        for failures in self._batches(group):
            fitter = Fitter(self._successes, failures, self._settings, self._refuted)
            left, tried = list(range(len(failures))), set()
            anchors = sorted(left, key=lambda n: len(repr(failures[n].call.args)))
            for anchor in (anchors[(len(anchors) - 1) // 2], *anchors):  # a typical one first
                call = (
                    repr(failures[anchor].call[:2]),
                    repr(self._successes.facts.get(failures[anchor].at)),
                )
                if anchor not in left or call in tried:
                    continue
                if misses >= _MOST_MISSES or self.searches >= _MOST_SEARCHES:
                    return
                tried.add(call)
                self.searches += 1
                if lesson := self._lesson(fitter, failures, anchor, left):
                    self._add(lesson)
                    left = [n for n in left if n not in lesson.fit.failures]
                else:
                    misses += 1

    def _add(self, lesson: Lesson) -> None:
        """Two lists of values for one place, from batches of one group, make one rule."""
        template = lesson.failures[0].complaint.template
        for at, known in enumerate(self.lessons):
            is_alike = (
                known.mode == lesson.mode and known.failures[0].complaint.template == template
            )
            if is_alike and (joined := _joined(known.fit.condition, lesson.fit.condition)):
                fit = known.fit._replace(condition=joined)
                self.lessons[at] = Lesson(fit, known.mode, known.failures + lesson.failures)
                return
        self.lessons.append(lesson)

    def _batches(self, group: Sequence[Failure]) -> Iterator[list[Failure]]:
        """The failures that no lesson so far matches, spread over the group."""
        step = math.ceil(len(group) / _AT_A_TIME)
        for start in range(step):
            if (stateless := self._stateless()) != self._rules:
                self._rules, self._matcher = stateless, Matcher(stateless)
            batch = [f for f in group[start::step] if not rules_matching(self._matcher, f.call)]
            if batch:
                yield batch

    def _stateless(self) -> list[Rule]:
        """A long list is left out, since other failures are unlikely to be on it."""
        return [
            Rule("", (), one.fit.condition, ("*",))
            for one in self.lessons
            if one.mode == "block"
            and one.fit.values <= MOST_LISTED
            and not run_lists_in(one.fit.condition)
        ]

    def _lesson(
        self, fitter: Fitter, failures: Sequence[Failure], anchor: int, left: Sequence[int]
    ) -> Lesson | None:
        failure, settings = failures[anchor], self._settings
        is_habit = modes.is_habit(failure, [failures[n] for n in left])
        fit = fitter.fit(anchor, left, -math.inf if settings.is_certain or is_habit else _FLOOR)
        if fit and fit.contradictions:
            return Lesson(fit, "off", [failures[n] for n in fit.failures])
        mode = fit and modes.mode_of(fit, failure.complaint.causes, settings)
        if fit and (settings.is_certain or (is_habit and not mode)):
            mode = "block" if settings.is_certain else "warn"
        is_refused = failure.complaint.cause is Cause.REFUSED and settings.threshold <= 1
        needs_rule = is_refused and (settings.is_certain or not failure.is_marked_bad)
        if (
            mode != "block"
            and needs_rule
            and (exact := _exact(failure.call, anchor, self._refuted))
        ):
            fit, mode = exact, "block"
        return Lesson(fit, mode, [failures[n] for n in fit.failures]) if fit and mode else None


def _joined(one: Predicate, other: Predicate) -> Predicate | None:
    first, second = conjuncts(one), conjuncts(other)
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return None
    a, b = differing[0]
    if not (isinstance(a, Test) and isinstance(b, Test) and a[:2] == b[:2] and a.op == "in"):
        return None
    values = sorted({*constants_of(a.operand), *constants_of(b.operand)}, key=str)
    return all_of(*(Test(a.subject, "in", tuple(values)) if part is a else part for part in first))


def _exact(call: Call, number: int, refuted: frozenset[frozenset[object]]) -> Fit | None:
    """A Validator's refusal that nothing general explains still holds for that very call."""
    if not isinstance(call.args, dict) or scrub_call(call).args != call.args:
        return None
    args = {k: v for k, v in call.args.items() if k not in WORDS["remark_keys"] and v is not None}
    is_plain = all(can_be_key(k) and isinstance(v, str | int | float) for k, v in args.items())
    if not args or not is_plain or len(repr(args)) > _LONGEST_EXACT:
        return None
    tests = [Test(Subject((key,)), "==", constant(value)) for key, value in args.items()]
    if frozenset(tests) in refuted:
        return None
    posterior = score.Posterior(score.CERTAIN, score.CERTAIN)
    return Fit(all_of(*tests), posterior, [number], 1, [], frozenset(tests))
