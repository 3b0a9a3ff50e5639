"""The gate, the evaluator and the codec against the plain model. The benchmarks run many more."""

import random

from scarc.gate.matcher import Matcher
from scarc.rules.codec import logic_text
from scarc.rules.decoding import LogicReader
from scarc.rules.evaluator import blocks
from tests import plain_model
from tests.random_rules import random_call, random_rules


def _decoded(rule):
    tools, patterns, condition = LogicReader().read(logic_text(rule))
    return rule._replace(tools=tools, tool_patterns=patterns, condition=condition)


def compare(seed, calls=20):
    """Checks one random library on so many calls, and returns how many were blocked."""
    rng = random.Random(seed)
    rules = random_rules(rng, rng.choice([1, 1, 2, 3, 5, 12]))
    matcher = Matcher(rules)
    decoded = [_decoded(rule) for rule in rules]
    blocked = 0
    for _ in range(calls):
        call = random_call(rng, rng.sample(rules, 1))
        expected = {rule: plain_model.blocks(rule, call) for rule in rules}
        for rule, stored in zip(rules, decoded, strict=True):
            assert blocks(rule, call) == expected[rule], (seed, rule, call)
            assert blocks(stored, call) == expected[rule], (seed, rule, stored, call)
        firing = [rule for rule in rules if rule.mode != "off" and expected[rule]]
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
