import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from scarc import Gate
from scarc.gate.literals import folded_literals
from scarc.rules.patterns import PatternError, searcher
from tests.gate.differential import compare

PIECES = [
    *(
        "a",
        "b",
        "ab",
        "K",
        "s",
        "é",
        "ß",
        ".",
        "|",
        "(",
        ")",
        "(?:",
        "(?i)",
        "(?i:",
        "(?P<n>",
        "*",
        "+",
        "?",
    ),
    *(
        "{0}",
        "{2}",
        "{0,2}",
        "{1,}",
        "{,2}",
        "{",
        "}",
        "[ab]",
        "[^]a]",
        "[[:alpha:]|]",
        "[",
        "]",
        "^",
        "$",
    ),
    *(r"\b", r"\.", r"\x61", r"\x{62}", r"\141", r"\pL", r"\Qa|\E", r"\\", r"\(", "*?", "{01}"),
]
LETTERS = [
    "a",
    "b",
    "ab",
    "A",
    "k",
    "\u212a",
    "\u017f",
    "S",
    "É",
    "é",
    "ẞ",
    "ß",
    ".",
    "{",
    "}",
    "|",
    "]",
    "\\",
    "(",
]


def test_the_gate_agrees_with_the_evaluator_on_random_libraries():
    blocked = sum(compare(seed) for seed in range(600))
    assert 2000 < blocked < 10_000


def test_every_match_holds_its_patterns_folded_literals():
    rng = random.Random(0)
    proved = 0
    for _ in range(12_000):
        regex = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        try:
            search = searcher(regex)
        except PatternError:
            continue
        clauses = folded_literals(regex)
        for text in ("".join(rng.choices(LETTERS, k=rng.randint(0, 5))) for _ in range(20)):
            if clauses and search(text):
                proved += 1
                assert all(any(one in text.casefold() for one in c) for c in clauses), (regex, text)
    assert proved > 1000


@pytest.mark.parametrize(
    ("regex", "clauses"),
    [
        (r"(?i)DROP\s+TABLE", [("table",), ("drop",)]),
        (r"(foo|quux)\.txt?", [(".tx",), ("foo", "quux")]),
        (r"^\d+$", []),
    ],
)
def test_folded_literals(regex, clauses):
    assert folded_literals(regex) == clauses


def test_many_literals_are_found_anywhere_in_any_text():
    words = [f"wörd{number}-" + "x" * number for number in range(60)]
    gate = Gate.from_source(
        "\n".join(
            f'Constraint r{n} {{ block (t, x contains "{word}") }}' for n, word in enumerate(words)
        )
    )
    for before in [0, 1, *range(4040, 4100), 70_000]:
        for filler in ("a", "ß", "\ud83d"):
            assert gate.check("t", {"x": filler * before + words[59]}).rule == "r59"
            assert not gate.check("t", {"x": filler * before + words[59][:-1]}).blocked


def test_overlapping_ranges():
    rng = random.Random(0)
    ranges = [sorted(rng.sample(range(200), 2)) for _ in range(40)]
    gate = Gate.from_source(
        "\n".join(
            f"Constraint r{n} {{ block (t, x >= {low}, x < {high}) mode shadow }}"
            for n, (low, high) in enumerate(ranges)
        )
    )
    for x in range(-1, 202):
        expected = tuple(f"r{n}" for n, (low, high) in enumerate(ranges) if low <= x < high)
        assert gate.check("t", {"x": x}).shadowed == expected


def test_threads_that_build_the_index_together_all_get_the_right_verdict():
    source = "\n".join(
        f'Constraint r{n} {{ block (t{n % 3}, x == {n % 7}, y contains "w{n}.") }}'
        for n in range(300)
    )

    def rules_named(gate):
        return [gate.check(f"t{n % 3}", {"x": n % 7, "y": f"w{n}."}).rule for n in range(300)]

    with ThreadPoolExecutor(8) as threads:
        for _ in range(3):
            for names in threads.map(rules_named, [Gate.from_source(source)] * 8):
                assert names == [f"r{n}" for n in range(300)]


def test_a_call_that_meets_every_side_of_many_ors():
    ors = [" or ".join(f"a{row}_{n} == 1" for n in range(12)) for row in range(9)]
    gate = Gate.from_source(f"Constraint r {{ block (t, {', '.join(ors)}, not (z exists)) }}")
    args = {f"a{row}_{n}": 1 for row in range(9) for n in range(12)}
    assert gate.check("t", args).blocked
    assert not gate.check("t", args | {"z": 1}).blocked
