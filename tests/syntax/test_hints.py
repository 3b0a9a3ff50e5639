import pytest

from scarc.syntax.reader import read


def blocking(test, clauses=""):
    return f"Constraint r {{ block (t, {test}) {clauses} }}"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (blocking("x is not null"), "`x exists`"),
        (blocking("x in [null]"), "`x exists`"),
        (blocking('x in ("a")'), "square brackets"),
        (blocking('"a" in x'), "`x contains"),
        (blocking("1 < x"), "comes first"),
        (blocking("x matches /a/"), "raw string"),
        (blocking('x.startsWith("a")'), 'r"^text"'),
        (blocking('x ends_with "a"'), 'r"text$"'),
        (blocking("not force"), "`== true`"),
        (blocking("x > 1,000"), "no commas"),
        (blocking("x > 10k"), "a number reads"),
        (blocking('x == "a" or "b"'), "`x in ["),
        (blocking("x == 1,"), "the last `,`"),
        (blocking("u, x == 1"), "with `|`"),
        (blocking("x == 1", "risk = L1"), "`risk L1`"),
        (blocking("x == 1", "when (y == 1)"), "before `block`"),
        (blocking("x == 1", "block (u)"), "one `block`"),
        (blocking("x == 1", "/* a */"), "begins with `//`"),
        ("Constraint my-rule { block (t) }", "letters, digits"),
        ("Constraint r { block (x == 1) }", "the tool comes first"),
        ("Constraint r { when (x == 1) and (y == 2) block (t) }", "one pair"),
        ("Constraint r { allow (t) }", "only blocks"),
        ("Constraint r { block (t)", "with `}`"),
        ("let p = 1", "begins with `@`"),
        ("let @p = x == 1", "in parentheses"),
        ("let @p = 1;", "`;`"),
        ("Tool t { a: string[] }", "`[string]`"),
        ("Tool t {\n a: string\n b?: string }", "a comma"),
    ],
)
def test_a_common_mistake_gets_its_own_advice(text, advice):
    assert advice in read(text)[1][0].help


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        (blocking("x === 5"), blocking("x == 5")),
        (blocking("x !== 5"), blocking("x != 5")),
        (blocking("x<>5"), blocking("x!=5")),
        (blocking("x == a.example"), blocking('x == "a.example"')),
        ("import std/sql", 'import "std/sql"'),
        (blocking("x == 1", "risk = L1"), None),
        (blocking("x == 1 !"), None),
    ],
)
def test_a_fix_is_offered_only_where_it_mends(text, fixed):
    fix = read(text)[1][0].fix
    assert (fix and text[: fix.start] + fix.text + text[fix.end :]) == fixed
