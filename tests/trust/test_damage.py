"""A damaged bundle is rejected with TrustError, or gives the same rules."""

import base64
import json
import random
from collections import Counter
from functools import reduce

import pytest

from benchmarks.fuzz import bundles
from scarc import TrustError
from scarc.rules.codec import logic_text, rule_id
from scarc.rules.decoding import LogicReader
from scarc.trust.bundle import decode_bundle
from scarc.trust.keyring import read_keyring
from tests.random_rules import random_rules
from tests.trust.world import payload_of, rule

ODD_VALUES = [None, True, -1, 0, 2**70, 1.5, "", "L9", "\ud800", [], [[]], {}, {"$": 1}, ["len"]]


@pytest.fixture
def sound(world):
    world.sign(rule("a"), rule("b"), rule("c", 'x matches "^c+$"'))
    world.revoke("b")
    return world.bundle.read_bytes()


def flipped(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def cut(rng, data):
    start, end = sorted(rng.choices(range(len(data) + 1), k=2))
    return rng.choice(
        [data[:start], data[end:], data[:start] + data[end:], data[:end] + data[start:]]
    )


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def restructured(rng, data):
    """A field is dropped, swapped, repeated or replaced. So is a signature stripped."""
    value = json.loads(data)
    (holder, key), (other, other_key) = rng.choices(list(places(value)), k=2)
    taken = json.loads(json.dumps(other[other_key]))
    match rng.randrange(4):
        case 0:
            del holder[key]
        case 1:
            other[other_key], holder[key] = json.loads(json.dumps(holder[key])), taken
        case 2 if isinstance(holder, list):
            holder.insert(key, holder[key])
        case 2:
            holder["again"] = rng.choice([holder[key], taken])
            return json.dumps(value).replace('"again"', json.dumps(key)).encode()
        case _:
            holder[key] = rng.choice(ODD_VALUES)
    return json.dumps(value).encode()


def payload_changed(rng, data):

    envelope = json.loads(data)
    payload = restructured(rng, base64.b64decode(envelope["payload"]))
    return json.dumps(envelope | {"payload": base64.b64encode(payload).decode()}).encode()


def test_ten_thousand_damaged_bundles(world, sound):
    rng, keyring, expected, outcomes = (
        random.Random(1),
        read_keyring(),
        world.open().rules,
        Counter(),
    )
    for _ in range(10_000):
        damaged = rng.choice([flipped, cut, restructured, payload_changed])(rng, sound)
        try:
            assert decode_bundle(damaged, "damaged", keyring).rules == expected
            outcomes["same"] += 1
        except TrustError:
            outcomes["rejected"] += 1
    assert outcomes["rejected"] > 9000
    assert outcomes["same"] > 0


def test_a_trusted_signers_damage_raises_nothing_else():
    rng = random.Random(2)
    seeds = bundles.seeds()
    for _ in range(2000):
        seed = rng.choice(seeds)
        bundles.target(seed[:1] + rng.choice([flipped, restructured, restructured])(rng, seed[1:]))


X = [None, "x"]


@pytest.mark.parametrize(
    "condition",
    [
        ["matches", X, "("],
        ["matches", X, r"(a)\1"],
        ["matches", X, r"\pL{1000}\pL{1000}"],
        ["like", X, "a" * 10_001],
        [">", X, "5"],
        [">", X, True],
        [">", X, float("inf")],
        ["under", X, "/"],
        ["in", X, 1],
        ["in", X, [[1]]],
        ["==", X, None],
        ["==", [None], 1],
        ["==", [None, ["eval"]], 1],
        ["is", X, 1],
        ["not"],
        reduce(lambda part, _: ["not", part], range(200), ["==", X, 1]),
        [],
        "x == 1",
    ],
)
def test_a_malformed_condition_rejects_the_whole_bundle(world, sound, condition):
    payload = payload_of(sound)
    payload["rules"][-1][1] = json.dumps([["t"], [], condition])
    world.sign_payload(payload)
    with pytest.raises(TrustError, match="in the rule c, "):
        world.gate()


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[(0, ""), (0, "a b"), (2, "L4"), (3, "off"), (4, None), (6, 99), (7, -1), (8, "?")],
        *[
            (1, '[[],[],["and"]]'),
            (1, '["t",[],["and"]]'),
            (1, '[["t"],[],["and"]] 1'),
            (1, "[" * 10**5),
        ],
    ],
    ids=lambda value: repr(value)[:20],
)
def test_so_does_a_malformed_field(world, sound, column, value):
    payload = payload_of(sound)
    payload["rules"][-1][column] = value
    world.sign_payload(payload)
    with pytest.raises(TrustError, match="not a sound bundle"):
        world.gate()


def test_so_does_a_second_rule_with_the_same_id(world, sound):
    payload = payload_of(sound)
    payload["rules"].append([*payload["rules"][0][:3], "shadow", *payload["rules"][0][4:]])
    world.sign_payload(payload)
    with pytest.raises(TrustError, match="there twice"):
        world.gate()


def test_an_operator_cannot_sign_in_an_admins_name(world, sound):
    world.sign_payload(payload_of(sound), world.operator)
    with pytest.raises(TrustError, match="signer who did not sign"):
        world.gate()


def test_every_sound_rule_is_read_back_with_its_id():
    reader = LogicReader()
    for one in random_rules(random.Random(3), 1000):
        tools, patterns, condition = reader.read(logic_text(one))
        read = one._replace(tools=tools, tool_patterns=patterns, condition=condition)
        assert rule_id(read) == rule_id(one)
