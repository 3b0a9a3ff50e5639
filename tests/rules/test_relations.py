"""Two subjects, filters and amounts on large and odd input."""

import pytest

from scarc import Gate

MANY = list(range(3000))


def verdict(condition, **args):
    return Gate.from_source(f"Constraint c {{ block (t, {condition}) }}").check("t", args)


@pytest.mark.parametrize(
    ("condition", "args"),
    [
        ("not (a == arg(b[*]))", {"a": MANY, "b": MANY}),
        ("a == arg(b)", {"a": MANY, "b": [-1, -2]}),
        ("a[.n > 1].n * 2 < 0", {"a": [{"n": n} for n in MANY]}),
        ("a.n > sum(a.n)", {"a": [{"n": n} for n in MANY]}),
        ("a + 1 < 0 or b == -1 or c == -1", {"a": MANY, "b": MANY, "c": MANY}),
    ],
)
def test_long_lists_are_decided_where_one_pass_will_do(condition, args):
    assert not verdict(condition, **args).blocked


@pytest.mark.parametrize(
    "condition", ["a < arg(b[*])", "len(a[. == arg(a)]) > 1", "sum(a * b) == 0.5"]
)
def test_too_many_pairs_block_and_name_the_limit(condition, monkeypatch):
    monkeypatch.setattr("scarc.rules.reading.MAX_REPEATED", 5000)
    assert "limit of 5,000 pairs" in verdict(condition, a=MANY, b=[-n for n in MANY]).message


@pytest.mark.parametrize("number", ["9" * 101, "1e999999999", 1e-320, float("inf")])
def test_an_amount_past_100_digits_is_undecided(number):
    assert "100 digits" in verdict("a + 1 < 0", a=number).message


def test_a_filter_of_a_forgotten_name_blocks():
    assert verdict("$banned[. == arg(a)] exists", a=1).undecided


def test_an_element_that_is_doubtful_for_want_of_another_is_not_missing():
    condition = "earlier(get)[.args.n > earlier(put)[-1].args.n][0] exists"
    gate = Gate.from_source(f"Constraint c {{ block (t, {condition}) }}")
    gate.begin("get", {"n": 1}, run="r").finish("ok")
    assert gate.check("t", {}, run="r").undecided


@pytest.mark.parametrize("subject", ["a.b[$tool exists]", "a[*].b[$tool exists][0]"])
@pytest.mark.parametrize("element", [[None], {"c": None}])
def test_what_a_filter_keeps_exists_whatever_it_holds(subject, element):
    assert verdict(f"{subject} exists", a=[{"b": [element]}]).blocked
