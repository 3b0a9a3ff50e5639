"""The posterior of a condition: how sure it is that calls which meet it are always refused.

A ban is weighed against each other way to explain the failures. The odds over one of these are a
sum of features, in bits, whose weights are all in `weights.tsv`.
"""

from collections.abc import Iterable, Sequence
from math import lgamma, log, log2
from typing import NamedTuple

from scarc.learner.candidates.candidate import Candidate
from scarc.learner.failures.causes import STATES, Cause
from scarc.learner.weights import WEIGHTS, Features, bits_of, once

BLOCKS_FROM = 0.7  # the confidence that a ban needs
WARNS_FROM = 0.3
CERTAIN: Features = (("odds.counted", 60),)
# The share of states that outlast a whole log, and so look like bans.
_LASTING, _LASTING_IF_SAID = 0.05, 0.25
_STAYS = 0.55  # the chance that any other state holds for one more run


class Posterior(NamedTuple):
    """The odds of a ban over each other explanation."""

    over_chance: Features
    over_state: Features  # something that lasted for a while
    over_wider: Features = CERTAIN  # the condition less one test, failing now and then
    over_narrower: Features = CERTAIN  # a smaller ban, whose edge no success has shown yet

    @property
    def confidence(self) -> float:
        return likelihood(self)


def likelihood(odds: Iterable[Features]) -> float:
    return 1 / (1 + sum(2 ** min(-bits_of(one), 60) for one in odds))


def wording(causes: Sequence[Cause]) -> Features:
    """The odds that there is a policy, from the error alone."""
    return once(*(cause.feature for cause in causes))


def evidence(explained: float, failures: float, successes: int) -> float:
    """How unlikely it is that so many calls, taken at random, would all be failures."""
    return _ways(successes + failures + 1, explained) - _ways(failures, explained)


def _ways(total: float, taken: float) -> float:
    return (lgamma(total + 1) - lgamma(taken + 1) - lgamma(total - taken + 1)) / log(2)


def recurrence(causes: Sequence[Cause], runs: float) -> float:
    """How unlikely it is that a passing state would fail these calls in every run."""
    lasting = _LASTING if STATES.isdisjoint(causes) else _LASTING_IF_SAID
    return -log2(lasting + (1 - lasting) * _STAYS**runs)


def best_fit(parts: Sequence[Candidate]) -> str:
    fits = (part.fit for part in outermost(parts) if part.fit)
    return max(fits, key=WEIGHTS.__getitem__, default="")


def outermost(parts: Sequence[Candidate]) -> list[Candidate]:
    """The tests that no other builds on."""
    built_on = {parent for part in parts for parent in part.place.parents}
    return [part for part in parts if part not in built_on]


def breadth(parts: Sequence[Candidate]) -> Features:
    """The signs that the tests take in calls which have nothing wrong with them."""
    return min((part.alone for part in outermost(parts)), key=lambda one: -bits_of(one))


def features_of(parts: Sequence[Candidate]) -> Features:
    """The code length of the tests, and the names that they share with the error."""
    clues: dict[str, Candidate] = {}
    for part in parts:
        for clue, bits in part.clue_bits.items():
            if bits > (clues[clue].clue_bits[clue] if clue in clues else 0):
                clues[clue] = part
    return (
        *(feature for part in parts for feature in part.features),
        *breadth(parts),
        ("test.second_bound", len([part for part in parts if part.direction][1:])),
        *(feature for clue, part in clues.items() for feature in part.clues[clue]),
        *once(best_fit(parts)),
    )


def most_confidence(causes: Sequence[Cause], runs: int) -> float:
    """What no condition can exceed, so that hopeless failures need no search."""
    fits = [WEIGHTS.get(f"fits.{cause.name.lower()}", 0) for cause in causes]
    if Cause.UNEXPLAINED in causes:
        fits.append(WEIGHTS["fits.named"])
    if STATES.intersection(causes) and (runs > 1 or Cause.DENIED in causes):
        fits.append(WEIGHTS["fits.state"])
    return likelihood([(*wording(causes), ("odds.counted", max(fits) + recurrence(causes, runs)))])
