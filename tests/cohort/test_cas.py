import math

import pytest

from scarc import InputError
from scarc.cohort import Agent, Bandwidth
from scarc.cohort.cas import Credits, Reward

AGENTS = [Agent("d", "disrupter"), Agent("v", "validator"), Agent("b", "broker")]


def credits(credit=None, **settings):
    made = Credits(AGENTS, Bandwidth(max_tokens=1000, **settings))
    made.credit |= credit or {}
    return made


def test_credit_follows_equations_2_and_3():
    made = credits(alpha=2, beta=0.5)
    rewards = dict.fromkeys("dvb", Reward(discovery=1, safety=0.5, retrieval=0.25))
    made.settle("ok", rewards, {"d": 60, "v": 40})
    assert made.credit == pytest.approx(
        {"d": 1 + 2 * 0.875 - 0.3, "v": 1 + 2 * 0.525 - 0.2, "b": 1 + 2 * 0.35}
    )


def test_credit_never_falls_below_epsilon():
    made = credits(beta=5)
    made.settle("ok", {}, {"d": 1})
    assert made.credit["d"] == 0.01


def test_softmax_follows_equation_4():
    share = math.exp(4) / (math.exp(4) + 2 * math.exp(2))
    assert credits({"d": 2}).limits(0)["d"] == round(100 + 900 * share)


def test_a_rich_agent_neither_overflows_nor_silences_the_others():
    assert credits({"d": 1e6}).limits(0) == {"d": 1000, "v": 100, "b": 100}


def test_the_other_strategies():
    assert credits({"d": 2}, strategy="linear").limits(0) == {"d": 550, "v": 325, "b": 325}
    assert credits({"d": 2}, strategy="none").limits(0) == dict.fromkeys("dvb", 1000)
    drawn = credits(strategy="random")
    assert drawn.limits(1) == drawn.limits(1) != drawn.limits(2)
    assert sum(drawn.limits(1).values()) == pytest.approx(1200, abs=2)


@pytest.mark.parametrize(("earlier", "weight"), [("discovery", 0.9), ("refused", 0.6)])
def test_adaptive_weights_follow_the_entropy_of_outcomes(earlier, weight):
    made = credits(strategy="adaptive")
    made.settle(earlier, {}, {})
    made.settle("discovery", {"d": Reward(discovery=1)}, {})
    assert made.credit["d"] == pytest.approx(1 + weight)


@pytest.mark.parametrize(
    "settings", [{"tau": 0}, {"tau": math.nan}, {"floor": 2}, {"strategy": "x"}]
)
def test_faulty_settings(settings):
    with pytest.raises(InputError):
        Bandwidth(**settings)
