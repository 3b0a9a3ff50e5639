from itertools import combinations
from random import Random

import pytest

from scarc.learner.candidates.candidate import Candidate
from scarc.learner.search.separate import separate
from scarc.learner.search.table import Table
from scarc.learner.search.tree_search import SearchSpace, greedy, mcts
from scarc.learner.settings import Settings
from scarc.rules import model
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import example_reading
from scarc.rules.notation import predicate_text
from tests.learner.calls import Result, everyday, failed, worked
from tests.random_rules import random_call


def problem_of(successes, costs, budget=600):
    """The one failure has every key; a success has the keys in its text."""
    rows = [dict.fromkeys(keys, "y") for keys in [*successes, costs]]
    table = Table([example_reading(Request("t", row)) for row in rows], [1] * len(successes))
    candidates = [
        Candidate(model.Test(model.Subject((key,)), "==", "y"), bits, key)
        for key, bits in costs.items()
    ]
    anchor = len(successes)
    return SearchSpace(
        table, candidates, anchor, 1 << anchor, lambda draft: True, Settings(budget=budget)
    )


def answer(strategy, problem):
    strategy(problem, Random(0))
    return problem.best and "".join(sorted(part.slot for part in problem.best.parts))


def test_the_tree_search_finds_a_pair_that_greedy_search_walks_past():
    successes = ["ab", "ac", *["b"] * 8, *["c"] * 8]
    costs = {"a": 1, "b": 1, "c": 1}
    assert answer(greedy, problem_of(successes, costs)) == "abc"
    assert answer(mcts, problem_of(successes, costs)) == "bc"


@pytest.mark.parametrize("seed", range(25))
def test_the_tree_search_finds_what_trying_everything_finds(seed):
    rng = Random(seed)
    costs = {key: rng.uniform(1, 9) for key in "abcdefgh"}
    successes = [{key for key in costs if rng.random() < 0.4} for _ in range(25)]
    sound = [
        keys
        for size in range(1, 5)
        for keys in combinations(costs, size)
        if not any(success.issuperset(keys) for success in successes)
    ]
    best = min(sound, key=lambda keys: sum(map(costs.get, keys)), default=None)
    assert answer(mcts, problem_of(successes, costs)) == (best and "".join(best))


def test_the_budget_bounds_the_conditions_scored():
    problem = problem_of(["abcdefg"], dict.fromkeys("abcdefg", 1), budget=10)
    mcts(problem, Random(0))
    assert (problem.left, problem.best) == (0, None)


def test_the_weights_trade_length_against_failures_left_over():
    calls = everyday() + [failed(f"{name} x | frob", "Not allowed.") for name in ("nc", "nmap")]
    assert Result(calls).conditions == ['shell(command).program == "frob"']
    assert Result(calls, weights=(2, 0.01, 1)).conditions == [
        'shell(command).program in ["nc", "nmap"]'
    ]


def test_the_search_can_be_used_alone():
    blocked = [worked({"env": env, "n": 1}).request for env in ("prod_a", "prod_b")]
    allowed = [worked({"env": "dev", "n": 1}).request]
    assert predicate_text(separate(blocked, allowed)) == 'env like "prod_*"'
    assert separate(blocked, blocked[:1]) is None


ERRORS = [
    "Forbidden",
    "x is invalid",
    "y exceeds 5",
    "z must be one of: a, b",
    "odd",
    "a/b denied",
    "",
]


@pytest.mark.parametrize("seed", range(40))
def test_the_promises_hold_on_random_calls(seed):
    rng = Random(seed)
    statuses = ["ok"] * rng.randrange(8) + ["failure", "refused"]
    calls = [
        Call(**random_call(rng)._asdict())._replace(
            status=rng.choice(statuses), error=rng.choice(ERRORS), run=str(n % 5)
        )
        for n in range(25)
    ]
    assert Result(calls, seed=seed).learned.text == Result(calls, seed=seed).learned.text
