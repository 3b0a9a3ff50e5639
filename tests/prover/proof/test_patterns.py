"""The translation of patterns, against RE2 itself."""

import random
from itertools import product

import pytest

from scarc.prover.proof.pattern_tree import parse_pattern
from scarc.prover.proof.text_solver import Wanted, solve
from scarc.rules.patterns import escape, pattern_problem, searcher

ATOMS = [
    *("a", "k", "K", "i", " ", r"\n", ".", r"\w", r"\W", r"\s", "[^a]", "[a-k]", "[]a]", "é", "{"),
    *("^", "$", r"\b", r"\B", r"\A", r"\z", "(?i)", "(?m)", "(?-i)", r"\Qa.\E", "[[:upper:]]"),
]
REPEATS = ["", "", "", "", "*", "+", "?", "{2}", "{0}", "{1,2}", "{1,}", "*?", "{,2}"]
LETTERS = "akKi \né\u212a\u0130"
TEXTS = ["".join(letters) for size in range(4) for letters in product(LETTERS, repeat=size)]


def random_regex(rng, depth=2):
    def piece():
        if depth and rng.random() < 0.25:
            inner = "|".join(random_regex(rng, depth - 1) for _ in range(rng.choice([1, 2])))
            return rng.choice(["(", "(?:", "(?i:", "(?m:"]) + inner + ")" + rng.choice(REPEATS)
        return rng.choice(ATOMS) + rng.choice(REPEATS)

    while pattern_problem(
        regex := "".join(piece() for _ in range(rng.randint(1, 3))), is_regex=True
    ):
        pass
    return regex


def meets(text, wanted):
    return all(searcher(w.regex)(text.lower() if w.lowered else text) == w.matches for w in wanted)


def check_against_re2(seed):
    rng = random.Random(seed)
    wanted = [Wanted(random_regex(rng), want, rng.random() < 0.2) for want in (True, False)]
    solution = solve(tuple(wanted))
    if solution.is_impossible:
        assert not [text for text in TEXTS if meets(text, wanted)], wanted
    elif solution.text is not None and not any(
        char in one.regex for one in wanted for char in "()"
    ):
        modelled = [
            one for one in wanted if not set("*+,") & set(one.regex) and parse_pattern(one.regex)
        ]
        assert meets(solution.text, modelled), (wanted, solution)


@pytest.mark.parametrize("start", range(0, 200, 50))
def test_z3_and_re2_agree_on_random_patterns(start):
    for seed in range(start, start + 50):
        check_against_re2(seed)


@pytest.mark.parametrize(
    ("regex", "text"),
    [
        ("(?i)k", "\u212a"),
        ("(?i)s", "\u017f"),
        ("(?i)É", "é"),
        (r"\x{41}", "A"),
        (r"\\u0041", r"\u0041"),
        (r"\pL", "\U00030000"),
        ("a.b", "a\nb"),
        ("a$", "a\n"),
        ("(?m)a$", "a\nb"),
        ("ax{0}b", "axb"),
        ("a{,2}", "a"),
        (r"\s", "\v"),
        (r"\d", "\u0663"),
        (r"\bé", " é"),
        ("a(?i)b|c", "C"),
        ("[^a]", "\ud800"),
    ],
)
def test_a_text_matches_for_z3_just_when_it_does_for_re2(regex, text):
    only = Wanted(f"^{escape(text)}$")
    for matches in (True, False):
        found = solve((only, Wanted(regex, matches)))
        assert found.is_impossible == (searcher(regex)(text) != matches)


@pytest.mark.parametrize("regex", [r"a\Cb", r"\B", "(?-s)a.b"])
def test_what_is_not_modelled_is_left_out(regex):
    assert parse_pattern(regex) is None
    assert not solve((Wanted(regex), Wanted("^x$"))).is_impossible


def test_lower_case_may_be_longer_than_the_text():
    found = solve((Wanted("^.$"), Wanted("^..$", lowered=True)))
    assert found.text == "\u0130"
