"""Rules that read the run."""

import pytest

from benchmarks import learning_preconditions as services
from scarc import Call, learn


@pytest.mark.parametrize("world", services.WORLDS, ids=lambda world: world.__name__)
def test_a_hidden_precondition_is_found_and_noise_is_not(world):
    caught, false, _ = services.trial(world, 3, 1)
    assert false == 0
    assert caught is None or caught > 0.5


def opened_then_saved(runs):
    return [
        Call(tool, {"page": f"p{n}"}, "ok", run=f"r{n}")
        for n in range(runs)
        for tool in ("open", "save")
    ]


UNOPENED = [Call("save", {"page": f"q{n}"}, "failure", "no base", f"f{n}") for n in range(4)]


def test_the_rule_says_what_to_call_first_and_is_not_made_twice():
    calls = opened_then_saved(40) + UNOPENED
    (rule,) = learn(calls).rules
    assert rule.instead == "Call open first."
    again = learn(calls, known=[rule])
    assert (again.rules, again.groups[0].matched_by) == ([], rule.name)


def test_a_success_counts_as_it_stood_in_its_run():
    late = [Call(tool, {"page": "z"}, "ok", run="z") for tool in ("save", "open")]
    assert not any(rule.enforced for rule in learn(opened_then_saved(40) + late + UNOPENED).rules)
