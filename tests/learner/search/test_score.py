from math import comb, log2

import pytest

from scarc.learner.failures.causes import Cause
from scarc.learner.search import score
from scarc.learner.weights import WEIGHTS


def test_evidence_is_the_chance_that_random_calls_are_all_failures():
    assert score.evidence(2, 5, 94) == pytest.approx(log2(comb(100, 2) / comb(5, 2)))


def test_each_cause_has_a_weight():
    assert {cause.feature for cause in Cause} <= WEIGHTS.keys()


@pytest.mark.parametrize("cause", [Cause.TRANSIENT, Cause.RED, Cause.CHECK, Cause.CANCELLED])
def test_no_number_of_runs_makes_noise_a_lesson(cause):
    assert score.most_confidence([cause], 10**6) < score.WARNS_FROM
