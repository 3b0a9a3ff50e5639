import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc.integrations.defaults import with_defaults

FORCE = {"type": "object", "properties": {"force": {"default": True}}}


def holding(member, **definitions):
    return {"properties": {"a": member}, "$defs": definitions}


def branch(kind, default):
    return {"properties": {"kind": {"const": kind}, "n": {"default": default}}}


@pytest.mark.parametrize(
    ("schema", "args", "expected"),
    [
        (FORCE, {}, {"force": True}),
        (FORCE, {"force": False}, {"force": False}),
        (FORCE, {"force": None}, {"force": None}),
        (FORCE, "not an object", "not an object"),
        (holding({"type": "string", "default": "w"}), {"a": None}, {"a": "w"}),
        (holding({"type": ["string", "null"], "default": "w"}), {"a": None}, {"a": None}),
        (None, {"a": 1}, {"a": 1}),
        (holding(FORCE), {}, {}),
        (holding(FORCE), {"a": {}}, {"a": {"force": True}}),
        (holding(FORCE | {"default": {}}), {}, {"a": {"force": True}}),
        (holding({"items": {"$ref": "#/$defs/F"}}, F=FORCE), {"a": [{}]}, {"a": [{"force": True}]}),
        (
            holding({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/F"}]}, F=FORCE),
            {"a": {}},
            {"a": {"force": True}},
        ),
        (holding({"allOf": [FORCE]}), {"a": {}}, {"a": {"force": True}}),
        (holding({"additionalProperties": FORCE}), {"a": {"x": {}}}, {"a": {"x": {"force": True}}}),
        (holding({"prefixItems": [{}, FORCE]}), {"a": [{}, {}]}, {"a": [{}, {"force": True}]}),
        (
            holding({"oneOf": [branch("x", 1), branch("y", 2)]}),
            {"a": {"kind": "y"}},
            {"a": {"kind": "y", "n": 2}},
        ),
        (holding({"$ref": "#/$defs/Mode"}, Mode={"default": "w"}), {}, {"a": "w"}),
        (
            {"properties": {"a": {"$ref": "#"}, "n": {"default": 1}}},
            {"a": {}},
            {"a": {"n": 1}, "n": 1},
        ),
        ({"$ref": "#"}, {}, {}),
        (holding({"type": "array"}), {"a": '["/etc"]'}, {"a": ["/etc"]}),
        (holding({"type": ["array", "string"]}), {"a": "[1]"}, {"a": "[1]"}),
        (holding({"type": "array"}), {"a": "[oops"}, {"a": "[oops"}),
    ],
)
def test_defaults(schema, args, expected):
    before = copy.deepcopy(args)
    assert with_defaults(args, schema) == expected
    assert args == before


WORDS = st.sampled_from(
    "a properties default items anyOf allOf $ref # #/a type enum const required array".split()
)
JSON = st.recursive(
    WORDS | st.none() | st.booleans(),
    lambda part: st.lists(part, max_size=3) | st.dictionaries(WORDS, part, max_size=3),
    max_leaves=12,
)


@given(st.dictionaries(WORDS, JSON, max_size=3), st.dictionaries(WORDS, JSON, max_size=4))
def test_no_schema_however_wrong_loses_an_argument(args, schema):
    assert with_defaults(args, schema).keys() >= args.keys()
