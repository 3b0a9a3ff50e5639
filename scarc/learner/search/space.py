"""The conditions that one search may try, and their scores.

The reward R = -w1·FPR - w2·FNR - w3·Len steers the search. The conditions that it meets and that
block no success are its answers, ranked by their posterior.
"""

import math
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from scarc.learner.candidates.candidate import FEW, MANY, Candidate, Pool
from scarc.learner.candidates.exceptions import exceptions
from scarc.learner.candidates.table import Rows
from scarc.learner.failures.causes import MISTAKES, POLICIES, Cause
from scarc.learner.search import score
from scarc.learner.settings import Settings
from scarc.learner.weights import WEIGHTS, Features, bits_of, once

_MOST_MOVES = 3
_FEWEST_SPARED = 15
_WORTH_AN_EXCEPTION = 2  # bits
_MOST_EXCEPTED = 2


class Scored(NamedTuple):
    """A condition, with the rows that it blocks."""

    parts: tuple[Candidate, ...]
    moves: frozenset[int]
    successes: Rows
    failures: Rows
    runs: int
    posterior: score.Posterior
    missed: float  # the share of the failures that it lets through
    rank: float  # its odds over chance, less what it misses and the doubts about its form
    reward: float
    ceiling: float  # no condition that extends it has a higher rank

    @property
    def is_list(self) -> bool:
        return any(part.values > 1 for part in self.parts)


class SearchSpace:
    """One search: what may be tested, the failures to explain, and the answers so far."""

    def __init__(
        self,
        pool: Pool,
        failures: Rows,
        runs: Sequence[str],
        settings: Settings,
        refuted: Container[frozenset[object]],
        floor: float,
    ) -> None:
        """`runs` has each failure's run. Conditions that rank below `floor` are of no use."""
        self.pool, self._runs, self._refuted = pool, runs, refuted
        self._failures, self._weights, self._margin = failures, settings.weights, settings.margin
        self._draws: dict[Rows, tuple[int, int]] = {}
        self._wording = score.wording(pool.causes)
        self._floor, self._to_beat = floor, floor - self._margin
        self.in_tree: set[frozenset[Candidate]] = set()
        self.left = settings.budget
        self.answers: list[Scored] = []
        self._scored: dict[frozenset[Candidate], Scored] = {}
        self._gains: dict[str, float] = {}
        nothing = score.Posterior((), ())
        self.root = Scored(
            (), frozenset(), pool.successes.rows, failures, 0, nothing, 0, 0, 0, math.inf
        )
        hopes = {one: self._hope(one) for one in pool.found.values()}
        for one, hope in hopes.items():
            for clue in (*one.clue_bits, one.fit) if hope > 0 else ():
                self._gains[clue] = max(hope, self._gains.get(clue, 0))
        self._named = [
            one
            for one in hopes
            if one.is_named and one.values == 1 and ("test.equals", 1) in one.features
        ]
        is_mistake = (MISTAKES - {Cause.NO_PROGRAM}).issuperset(pool.causes)
        self._is_of_type = is_mistake and pool.mentions.is_about_type
        self._is_pointed = is_mistake and any(one.is_pointed_at for one in hopes)
        # Where the wording is against a rule, only a test that fits it can begin one.
        most = bits_of(self._wording) + score.recurrence(pool.causes, self.draws(failures)[0])
        is_hopeful = any(most + WEIGHTS.get(one.fit, 0) > floor for one in hopes)
        singles = [self._score(one.lineage, frozenset()) for one in hopes if is_hopeful]
        self._fit_needed = floor - most
        singles = [one for one in singles if one.ceiling > self._to_beat]
        singles.sort(key=lambda one: (bool(one.successes), -one.rank))
        self.singles = singles
        self.candidates = [one.parts[-1] for one in singles]
        self._hopes = [hopes[one] for one in self.candidates]

    @staticmethod
    def _hope(one: Candidate) -> float:
        """The most that adding a test can gain."""
        return one.bits + sum(one.clue_bits.values()) + WEIGHTS.get(one.fit, 0)

    def extended(self, condition: Scored, move: int) -> Scored:
        moves = condition.moves | {move}
        parts = tuple(dict.fromkeys((*condition.parts, *self.candidates[move].lineage)))
        if (key := frozenset(parts)) not in self._scored:
            self.left -= 1
            found = self._scored[key] = self._score(parts, moves)
            if found.rank > self._to_beat and self.is_allowed(found):
                self.answers.append(found)
                # A cause of half of a list's failures may be preferred to it.
                rank = min(found.rank, found.rank / 3) if found.is_list else found.rank
                self._to_beat = max(self._to_beat, rank - self._margin)
        return self._scored[key]

    def add_exceptions(self) -> None:
        """Tries again the best conditions that a few successes refute, each less those."""
        table = self.pool.successes
        is_borne_out = len(table.calls) >= MANY and not self._named
        refuted = [
            one
            for one in self._scored.values()
            if one.rank > max(self._to_beat + self._margin, 0) + _WORTH_AN_EXCEPTION
            if 1 < table.count(one.successes) <= len(table.calls) / 3
            if not any(part.place.fact or part.direction for part in one.parts)
            if ("test.characters", 1) not in one.parts[-1].features
            if one.parts[-1].is_named or (is_borne_out and one.runs >= FEW)
        ]
        for one in sorted(refuted, key=lambda one: -one.rank)[:_MOST_EXCEPTED]:
            narrower = [a for a in self.answers if {*one.parts} < {*a.parts} and not a.is_list]
            if any(a.failures == one.failures and a.runs > 1 for a in narrower):
                continue  # to say what is refused is safer than to say what is not
            for exception in exceptions(self.pool, one.parts, one.successes, one.failures):
                self.candidates.append(exception)
                self.extended(one, len(self.candidates) - 1)

    def is_allowed(self, condition: Scored) -> bool:
        """Whether it blocks no success that is known, and is not hopeless."""
        return (
            bool(condition.failures and not condition.successes)
            and bits_of(condition.posterior.over_state) > self._floor
            # A value of the wrong type may be right in all else, as "5" is.
            and (not self._is_of_type or any(part.is_stated for part in condition.parts))
            and frozenset(part.predicate for part in condition.parts) not in self._refuted
        )

    def moves(self, condition: Scored) -> Iterator[int]:
        """The likeliest first. Once no success is blocked, only a test that explains more helps."""
        if len(condition.moves) >= _MOST_MOVES:
            return
        for move, one in enumerate(self.candidates):
            if (not condition.parts and WEIGHTS.get(one.fit, 0) > self._fit_needed) or (
                condition.parts
                and condition.ceiling + min(0, self._hopes[move]) > self._to_beat
                and (condition.successes & ~one.successes or one.clues)
                and one.failures & condition.failures & self.pool.anchor_rows
                and not _overlaps(one, condition.parts)
            ):
                yield move

    def is_promising(self, condition: Scored) -> bool:
        return condition.ceiling > self._to_beat

    def draws(self, failures: Rows) -> tuple[int, int]:
        """The runs, and the draws: one a run, and at most two for one and the same call."""
        if failures not in self._draws:
            numbers = list(self.pool.failures.numbers(failures))
            runs = len({self._runs[n] for n in numbers})
            self._draws[failures] = runs, min(runs, 2 * self.pool.failures.distinct(numbers))
        return self._draws[failures]

    def _blocked(self, parts: Sequence[Candidate]) -> tuple[Rows, Rows]:
        successes, failures = self.root.successes, self._failures
        for part in parts:
            successes, failures = successes & part.successes, failures & part.failures
        return successes, failures

    def _is_idle(self, parts: Sequence[Candidate]) -> bool:
        """Whether the tests of the run spare too few successes that the others would block."""
        spared = self._blocked([part for part in parts if not part.place.fact])[0]
        return self.pool.successes.count(spared) < _FEWEST_SPARED

    def _score(self, parts: tuple[Candidate, ...], moves: frozenset[int]) -> Scored:
        pool = self.pool
        successes, failures = self._blocked(parts)
        runs, draws = self.draws(failures)
        # A rule that reads the run blocks every call outside one, so one failure is too little.
        reads_run = any(part.place.fact for part in parts)
        if not failures & pool.anchor_rows or (reads_run and (runs < 2 or self._is_idle(parts))):
            return self.root._replace(parts=parts, failures=0, reward=-9, ceiling=-math.inf)
        features, fit = score.features_of(parts), score.best_fit(parts)
        if not reads_run and not any(part.is_pointed_at for part in parts):
            share = 1 - pool.failures.count(failures) / len(pool.failures.calls)
            features += once("broad.elsewhere") if self._is_pointed else (("broad.partial", share),)
        total, length = len(pool.successes.calls), -bits_of(features)
        found = score.evidence(draws, self.draws(self._failures)[1], total)
        recurrence = score.recurrence(pool.causes, runs / max(part.values for part in parts))
        posterior = score.Posterior(
            (*self._wording, *features, ("odds.counted", found)),
            (*self._wording, *once(fit), ("odds.counted", recurrence)),
        )
        false_positives = pool.successes.count(successes) / max(1, total)
        missed = 1 - pool.failures.count(failures) / pool.failures.count(self._failures)
        rank = bits_of(self._wording) - length + found + WEIGHTS["left.unexplained"] * missed
        w1, w2, w3 = self._weights
        reward = -w1 * false_positives - w2 * missed - w3 * length
        claimed = {fit, *(clue for part in parts for clue in part.clues)}
        gains = sorted(gain for clue, gain in self._gains.items() if clue not in claimed)
        ceiling = rank + sum(gains[-2:]) - bits_of(f for f in features if f[0][:6] == "broad.")
        if not successes and rank > self._to_beat:
            doubts = self._over_wider(parts, draws), self._over_narrower(parts, failures, claimed)
            posterior = score.Posterior(*posterior[:2], *doubts)
            rank += math.log2(score.likelihood(doubts))
        return Scored(
            parts, moves, successes, failures, runs, posterior, missed, rank, reward, ceiling
        )

    def _over_wider(self, parts: Sequence[Candidate], draws: int) -> Features:
        """A test that is there to spare successes needs evidence of its own, among those."""
        found = [score.CERTAIN]
        for part in score.outermost(parts) if parts[1:] else ():
            others = [one for one in parts if one is not part]
            successes, failures = self._blocked(others)
            if spared := self.pool.successes.count(successes):
                evidence = score.evidence(draws, self.draws(failures)[1], spared)
                clues = part.clues.keys() - {clue for one in others for clue in one.clues}
                own = (feature for clue in sorted(clues) for feature in part.clues[clue])
                odds = ("odds.counted", evidence), *once("odds.wider", part.fit)
                found.append((*self._wording, *part.features, *own, *odds))
            elif self._is_needless(part, others):
                found.append((("odds.counted", -60),))
        return min(found, key=bits_of)

    def _is_needless(self, part: Candidate, others: Sequence[Candidate]) -> bool:
        """Of a test that spares no success: it is a guess, or the error is plain without it."""
        is_mistake = MISTAKES.issuperset(self.pool.causes)
        # A table that may not even be read is closed to every verb.
        is_read = part.place.kind == "sql.verb" and part.predicate[-1:] == ("SELECT",)
        return (
            bool(part.direction)
            or (is_read and any(one.place.kind == "sql.tables" for one in others))
            or (not part.is_stated and any(one.is_stated for one in others))
            or (
                is_mistake and not part.is_named and any(one.is_named and one.fit for one in others)
            )
        )

    def _over_narrower(
        self, parts: Sequence[Candidate], failures: Rows, claimed: Container[str]
    ) -> Features:
        """A broad test is borne out by many successes outside it, or by many failures in it."""
        signs = score.breadth(parts)
        if any(
            one.failures & failures == failures and not any(clue in claimed for clue in one.clues)
            for one in self._named
        ):
            signs += once("broad.untested")
        # An error about a command's arguments names the command too.
        is_heading = ("broad.blamed", 1) in signs and MISTAKES.issuperset(self.pool.causes)
        is_named = not is_heading and any(part.is_named for part in score.outermost(parts))
        is_relation = any(part.place.fact or ("test.pair", 1) in part.features for part in parts)
        is_told = score.best_fit(parts) not in ("", "fits.unexplained")
        if POLICIES.isdisjoint(self.pool.causes) and not (is_named or is_relation or is_told):
            signs += once("broad.unexplained")
        if not signs:
            return score.CERTAIN
        # Mistakes and everyday commands fail in many ways, but only a wide ban is met in many.
        is_varied = MISTAKES.intersection(self.pool.causes) or ("broad.everyday", 1) in signs
        power = 1 if is_varied and POLICIES.isdisjoint(self.pool.causes) else 2
        seen = math.log2((1 + len(self.pool.successes.calls)) * self.draws(failures)[1] ** power)
        return (
            *signs,
            *signs,
            *once("odds.narrower", "named.value" if is_named else ""),
            ("odds.counted", seen),
        )


def _overlaps(one: Candidate, parts: Sequence[Candidate]) -> bool:
    """Whether adding a test, with those that it builds on, would test one value twice."""
    lists = ("shell.flags", "shell.operands", "sql.tables", "sql.columns", "sql.words")
    return one in parts or any(
        new.place.kind == part.place.kind == "shell.program"
        or (new.place.kind not in lists and new.place.column == part.place.column)
        for new in one.lineage
        if new not in parts
        for part in parts
    )
