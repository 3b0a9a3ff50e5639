"""The posterior of a condition: how sure it is that calls which meet it are always refused.

Failures that a condition fits have three explanations: a ban, chance, or a state that lasted for
a while. All odds are in bits, and all weights are in `weights.tsv`.
"""

from collections.abc import Sequence
from math import lgamma, log, log2
from typing import NamedTuple

from scarc.learner.candidates.candidate import Candidate
from scarc.learner.failures.causes import STATES, Cause
from scarc.learner.weights import WEIGHTS, Features, once

BLOCKS_FROM = 0.7  # the confidence that a ban needs
WARNS_FROM = 0.3
_LASTING = 0.1  # the share of states that outlast a whole log, and so look like bans


class Posterior(NamedTuple):
    over_chance: float
    over_state: float

    @property
    def confidence(self) -> float:
        return 1 / (1 + sum(2 ** min(-odds, 60) for odds in self))


def wording(causes: Sequence[Cause]) -> float:
    """The odds that there is a policy, from the error alone."""
    return sum(WEIGHTS[cause.feature] for cause in causes)


def evidence(explained: float, failures: float, successes: int) -> float:
    """How unlikely it is that so many calls, taken at random, would all be failures."""
    return _ways(successes + failures + 1, explained) - _ways(failures, explained)


def _ways(total: float, taken: float) -> float:
    return (lgamma(total + 1) - lgamma(taken + 1) - lgamma(total - taken + 1)) / log(2)


def recurrence(runs: float) -> float:
    """How unlikely it is that a passing state would fail these calls in every run."""
    return -log2(_LASTING + (1 - _LASTING) / (runs + 1))


def best_fit(parts: Sequence[Candidate]) -> str:
    fits = (part.fit for part in _outermost(parts) if part.fit)
    return max(fits, key=WEIGHTS.__getitem__, default="")


def _outermost(parts: Sequence[Candidate]) -> list[Candidate]:
    """The tests that no other builds on."""
    built_on = {parent for part in parts for parent in part.place.parents}
    return [part for part in parts if part not in built_on]


def features_of(parts: Sequence[Candidate]) -> Features:
    """The code length of the tests, and the names that they share with the error."""
    clues: dict[str, Candidate] = {}
    for part in parts:
        for clue, bits in part.clue_bits.items():
            if bits > (clues[clue].clue_bits[clue] if clue in clues else 0):
                clues[clue] = part
    return (
        *(feature for part in parts for feature in part.features),
        *(feature for part in _outermost(parts) for feature in part.alone),
        *(feature for clue, part in clues.items() for feature in part.clues[clue]),
        *once(best_fit(parts)),
    )


def most_confidence(causes: Sequence[Cause], runs: int) -> float:
    """What no condition can exceed, so that hopeless failures need no search."""
    fits = [WEIGHTS.get(f"fits.{cause.name.lower()}", 0) for cause in causes]
    if Cause.UNEXPLAINED in causes:
        fits.append(WEIGHTS["fits.named"])
    if runs > 1 and STATES.intersection(causes):
        fits.append(WEIGHTS["fits.state"])
    return Posterior(60, wording(causes) + max(fits) + recurrence(runs)).confidence
