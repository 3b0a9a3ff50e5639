"""The indexed gate against the reference evaluator. The benchmarks run a much longer stretch."""

import random

from scarc.gate.matcher import Matcher
from scarc.rules.evaluator import blocks
from tests.random_rules import random_call, random_rules


def compare(seed, calls=20):
    """Checks one random library on so many calls, and returns how many were blocked."""
    rng = random.Random(seed)
    rules = random_rules(rng, rng.choice([1, 1, 2, 3, 5, 12]))
    matcher = Matcher(rules)
    blocked = 0
    for _ in range(calls):
        call = random_call(rng, rng.sample(rules, 1))
        firing = [rule for rule in rules if rule.mode != "off" and blocks(rule, call)]
        modes = {rule.name: rule.mode for rule in firing if rule.enforced}
        verdict = matcher.check(call)
        where = seed, rules, call, verdict
        assert verdict.blocked == bool(modes), where
        assert verdict.ask == (set(modes.values()) == {"ask"}), where
        assert verdict.rule in (modes or [None]), where
        assert set(verdict.shadowed) == {r.name for r in firing if r.mode == "shadow"}, where
        blocked += verdict.blocked
    assert {rule for rule, _ in matcher.matching(call)} == set(firing), where
    assert Matcher.restore(matcher.snapshot(call.tool)).check(call) == verdict, where
    return blocked
