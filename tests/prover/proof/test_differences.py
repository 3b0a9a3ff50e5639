import itertools
import math
import random
import re

import pytest

from benchmarks.report import ROOT
from scarc.checker.library import library_from_text
from scarc.library.diff import compare
from scarc.prover.implication import _search_for
from scarc.prover.proof.differences import beyond
from scarc.prover.proof.pattern_differences import pattern_beyond
from scarc.rules.call import Request
from tests.plain_model import blocks
from tests.prover.test_implication import rules
from tests.random_rules import aimed_call, mutated, random_call, random_rule


def count_differences(rule, other, calls):
    pieces = beyond(rule, other, _search_for(rule.condition, math.inf))
    differing = [call for call in calls if blocks(rule, call) and not blocks(other, call)]
    for call in differing:
        assert any(blocks(piece, call) for piece in pieces), (rule, other, call)
    return len(differing)


def test_the_pieces_block_all_that_only_the_one_rule_does():
    rng, seen = random.Random(0), 0
    for _ in range(120):
        first = random_rule(rng)
        for rule, other in itertools.permutations([first, mutated(rng, first)]):
            calls = [aimed_call(rng, rule, random_call(rng, [rule]), steps=8) for _ in range(3)]
            seen += count_differences(rule, other, calls)
    assert seen > 40


@pytest.mark.parametrize(
    "shape", ['@ == "x"', 'not (@ == "x")', 'not (@ exists) or c == "y"', '@ != "x" or b == "x"']
)
def test_an_edit_of_the_choices_of_a_subject_hides_no_call(shape):
    choices = ["a | b", "b | a", "a | c", "c | b", "a | b | c"]
    versions = rules(*("t, " + shape.replace("@", f"lower({one})") for one in choices))
    values = itertools.product([None, "x", "y", ["x", "y"], []], repeat=3)
    calls = [Request("t", dict(zip("abc", one, strict=True))) for one in values]
    assert sum(count_differences(*pair, calls) for pair in itertools.permutations(versions, 2))


@pytest.mark.parametrize(
    "shape",
    ["not (@)", 'not (@ and shell(c).flags[*] == "-n")', 'not (c contains "n" and not (@))'],
)
def test_an_edit_of_an_exemption_hides_no_call(shape):
    tests = [
        'in ["rm"]',
        'in ["rm", "ls"]',
        'in ["cp", "ls"]',
        'matches "^(rm|cp)"',
        'matches "^(cp)"',
    ]
    exemptions = (shape.replace("@", f"shell(c).program {one}") for one in tests)
    versions = rules(*(f't, shell(c).program in ["rm", "cp"], {one}' for one in exemptions))
    scripts = itertools.product(["rm", "cp", "ls", "cp; rm", "ls; rm"], ["", " -n"], ["", " '"])
    calls = [Request("t", {"c": "".join(script)}) for script in scripts]
    assert sum(count_differences(*pair, calls) for pair in itertools.permutations(versions, 2))


def test_an_edit_of_a_patterns_alternatives_hides_no_text():
    shapes = ["@", "^(@)$", "^(@)+$", "^a(@)?b$", "^(?:@){2}$", "(?i)^(b(@)|c)$", "^(c(@))*$|^b$"]
    lists = ["a", "a|b", "b|a|", "a|bc", "a|[|c]", "A|(b|c)", "A|(b|a)"]
    texts = ["".join(one) for size in range(5) for one in itertools.product("abc", repeat=size)]
    for shape, pair in itertools.product(shapes, itertools.permutations(lists, 2)):
        patterns = [shape.replace("@", one) for one in pair]
        own, other, part = (
            set() if one is None else {text for text in texts if re.search(one, text)}
            for one in (*patterns, pattern_beyond(*patterns))
        )
        assert own - other <= part <= own, patterns


@pytest.mark.parametrize(
    ("own", "other", "part"),
    [
        ("^x(a|b|c)?y|z", "^x(a|c)?y|z", "^x(b)y"),
        ("(?i)(a|b)+", "(?i)(a|b|c)+", None),
        ("a(?i)|b", "b|a(?i)", "a(?i)|b"),
    ],
)
def test_a_pattern_is_cut_down_to_what_is_new(own, other, part):
    assert pattern_beyond(own, other) == part


@pytest.mark.parametrize(
    ("module", "old", "new", "relation"),
    [
        ("files", '"sed", ', "", "narrower"),
        ("files", "|boot|", "|boot|opt|", "wider"),
        ("secrets", "|pfx|", "|pkcs8|", "incomparable"),
        ("secrets", '["env", "printenv", "export"', '["printenv", "export"', "narrower"),
        ("sql", '"*duckdb*"', '"*duckdb*", "*mysql*"', "equivalent"),
        ("sql", '["rails", "rake", "mix"]', '["rails", "rake", "mix", "make"]', "equivalent"),
        ("sql", '"*duckdb*"', '"*oracle*"', "incomparable"),
    ],
)
def test_an_edit_of_a_standard_module_is_decided(module, old, new, relation):
    text = (ROOT / "stdlib" / f"{module}.scar").read_text("utf-8")
    texts = text, text.replace(old, new, 1)
    found = compare(*(library_from_text(one, run_examples=False).rules for one in texts))
    assert (found.relation, found.unsettled) == (relation, [])
