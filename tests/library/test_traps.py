import pytest

from tests.library.test_check import findings


def needs(tool, earlier):
    return f"block ({tool}, not (earlier({earlier}) exists))"


@pytest.mark.parametrize(
    "listed",
    [
        "items[.n > 5 and .n < 3]",
        'seen(get)[.status == "a" and .status == "b"]',
        'earlier(get)[.tool == "put"]',
        "earlier(get)[.time > now() and .time < now() - 1h]",
        "orders[.items[.n == 1 and .n == 2] exists]",
    ],
)
def test_a_filter_that_can_never_hold_is_named(listed):
    for condition in (f"len({listed}) > 1", f"not ({listed} exists)"):
        assert [code for code, _ in findings(f"block (t, {condition})")] == ["empty-filter"]


@pytest.mark.parametrize("listed", ["items[.n[*] == 1 and .n[*] == 2]", "items[.n == 1][.n == 2]"])
def test_a_filter_that_a_list_can_meet_is_not(listed):
    assert findings(f"block (t, {listed} exists)") == []


def test_rules_that_wait_on_each_other_name_each_other():
    assert findings(needs("a", "b"), needs("b", "a")) == [
        (
            "endless-wait",
            "no call to `b` can ever pass: `r1` waits for `a`, which is blocked by `r0`",
        ),
        (
            "endless-wait",
            "no call to `a` can ever pass: `r0` waits for `b`, which is blocked by `r1`",
        ),
    ]


@pytest.mark.parametrize(
    "bodies",
    [
        [needs("a", "a")],
        [needs("*", "login")],
        [needs("get_*", "get_*")],
        ['block (a, seen(a)[.id == arg(id)][-1].status != "open")'],
        ["block (a, len(earlier(a)[.time > now() - 1h]) < 2)"],
        ["block (a, sum(earlier(a).args.n) < 5)"],
        [needs("a", "b"), needs("b", "c"), needs("c", "a | b")],
    ],
)
def test_each_rule_of_a_circle_is_named(bodies):
    assert [code for code, _ in findings(*bodies)] == ["endless-wait"] * len(bodies)


@pytest.mark.parametrize(
    "bodies",
    [
        [needs("a", "b"), needs("b", "c")],
        [needs("a", "b"), needs("b", "a | c")],
        [needs("a", "b"), needs("b", "a") + " mode ask"],
        ['block (a, env == "prod", not (earlier(a)[.args.env == "test"] exists))'],
        ["block (a, len(earlier(a)) >= 3)"],
    ],
)
def test_a_wait_that_can_end_is_not(bodies):
    assert findings(*bodies) == []
