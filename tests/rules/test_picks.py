"""The evaluator's search against the definition: try every call that picking can make."""

import itertools
import random

import pytest

from scarc import Gate
from scarc.rules.call import Request
from scarc.rules.evaluator import evaluate
from scarc.rules.model import And, Move, Not, Or, Rule, Subject
from scarc.rules.model import Test as Comparison

KEYS = ["x", "y"]


def random_json(rng, depth):
    roll = rng.random()
    if depth and roll < 0.4:
        return [random_json(rng, depth - 1) for _ in range(rng.randrange(4))]
    if depth and roll < 0.7:
        return {key: random_json(rng, depth - 1) for key in KEYS if rng.random() < 0.8}
    return rng.choice(["a", "b", None])


def random_condition(rng, depth):
    if depth and rng.random() < 0.8:
        parts = tuple(random_condition(rng, depth - 1) for _ in range(2))
        return rng.choice([And(parts), And(parts), Or(parts), Not(parts[0])])
    steps = [rng.choice([*KEYS, *KEYS, Move.ANY])]
    steps += rng.choices([*KEYS, 0, -1], k=rng.randrange(3))
    return Comparison(Subject(tuple(steps)), "==", rng.choice("ab"))


def choices(value, place=()):
    if isinstance(value, list | dict) and value:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        yield place, keys
        for key in keys:
            yield from choices(value[key], (*place, key))


def holds(condition, args, picks):
    if isinstance(condition, Not):
        return not holds(condition.part, args, picks)
    if not isinstance(condition, Comparison):
        combine = all if isinstance(condition, And) else any
        return combine(holds(part, args, picks) for part in condition.parts)
    value, place = args, ()

    def enter(key):
        nonlocal value, place
        value, place = value[key], (*place, key)

    for step in condition.subject.steps:
        if isinstance(step, int):
            if isinstance(value, list) and value:
                enter(step % len(value))
            continue
        while isinstance(value, list) and value:
            enter(picks[place])
        if isinstance(value, dict) and value and (step is Move.ANY or step in value):
            enter(picks[place] if step is Move.ANY else step)
        else:
            return False
    while isinstance(value, list | dict) and value:
        enter(picks[place])
    return value == condition.operand


def test_a_rule_blocks_exactly_where_some_pick_is_blocked():
    rng = random.Random(0)
    verdicts = []
    while len(verdicts) < 3000:
        args = {key: random_json(rng, 3) for key in KEYS}
        options = dict(choices(args))
        if len(options) > 7:
            continue
        condition = random_condition(rng, 3)
        every_pick = (
            dict(zip(options, pick, strict=True)) for pick in itertools.product(*options.values())
        )
        expected = any(holds(condition, args, picks) for picks in every_pick)
        assert evaluate(Rule("r", ("t",), condition), Request("t", args)) is expected, (
            condition,
            args,
        )
        verdicts.append(expected)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


@pytest.mark.parametrize(
    ("condition", "args", "blocked"),
    [
        ('x == "a" and lower(x) == "b"', {"x": ["a", "B"]}, False),
        ('not (lower(x)[*] == "a")', {"x": ["b", "A"]}, False),
        ('x[*] != "a"', {"x": ["a", "b"]}, True),
        ('x[*] != "a"', {}, False),
        ('x[*].y[*] == "a" and x[*].y == "b"', {"x": [{"y": ["a"]}, {"y": ["c", "b"]}]}, True),
        ('len(x) == 2 and x == "b"', {"x": ["a", "b"]}, True),
        ('lower(x | y) == "a" and lower(x | y) == "b"', {"x": "a", "y": "b"}, False),
        ('lower(x | y) != "a"', {"x": "a"}, False),
        ('lower(x | y) != "a"', {}, True),
        ('not (lower(x | y)[*] == "a")', {"x": "b", "y": ["a"]}, False),
        ('shell(x).program == "a" and shell(y).program == "b"', {"x": "a; b", "y": "a; b"}, True),
    ],
)
def test_what_shares_a_pick(condition, args, blocked):
    gate = Gate.from_source(f"Constraint r {{ block (t, {condition}) }}")
    assert gate.check("t", args).blocked == blocked


def test_long_lists_that_answer_alike_are_no_combinations():
    gate = Gate.from_source('Constraint r { block (t, x.tags != "a", y != "a", not (z exists)) }')
    args = {"x": [{"tags": [n, -n]} for n in range(11_000)], "y": [*range(11_000)], "z": [1, 2]}
    assert not gate.check("t", args).blocked
