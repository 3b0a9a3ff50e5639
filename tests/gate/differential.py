"""The gate, the evaluator and the codec against the plain model. The benchmarks run many more."""

import random

from scarc import Gate
from scarc.checker.library import library_from_text
from scarc.gate.matcher import Matcher
from scarc.rules.codec import logic_text
from scarc.rules.decoding import LogicReader
from scarc.rules.evaluator import blocks
from scarc.syntax.printer import print_rule
from tests import plain_model, random_history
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
        assert set(verdict.warned) == {r.name for r in firing if r.mode == "warn"}, where
        blocked += verdict.blocked
    assert {rule for rule, _ in matcher.matching(call)} == set(firing), where
    assert Matcher.restore(matcher.snapshot(call.tool)).check(call) == verdict, where
    return blocked


def compare_with_pasts(seed, calls=10):
    """The same for one rule that sees the run. A live gate gets the outcomes in any order."""
    rng = random.Random(seed)
    rule = random_history.random_rule(rng)
    stored, gate = _decoded(rule), Gate([rule._replace(mode="shadow")])
    text = print_rule(rule)
    assert library_from_text(text).rules == [rule], (seed, text)
    blocked = 0
    for number in range(calls):
        call, run = random_history.random_call(rng), str(number)
        expected = plain_model.blocks(rule, call)
        where = seed, text, call, expected
        assert blocks(rule, call) == blocks(stored, call) == expected, where
        begun = [(gate.begin(c.tool, c.args, {"now": c.time}, run), c) for c in call.after]
        for attempt, earlier in rng.sample(begun, len(begun)):
            attempt.finish(earlier.status, earlier.error, earlier.result)
        assert bool(gate.check(call.tool, call.args, call.context, run).shadowed) == expected, where
        blocked += expected
    return blocked
