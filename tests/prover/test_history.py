"""Questions about rules with filters, amounts, times and lists of the run."""

from collections import Counter
from pathlib import Path

import pytest

from benchmarks.prover.soundness import trial_with_a_past
from scarc.checker.library import load_library
from scarc.prover import implication as module
from scarc.prover.examples import allowed_example, blocked_examples, call_text
from scarc.prover.witness import grounding
from scarc.rules.evaluator import evaluate
from tests.plain_model import blocks
from tests.prover.test_implication import answer_to, rules

HOUR, DAY = (
    f"earlier(refund)[.args.customer == arg(customer) and .time > now() - {span}]"
    for span in ("1h", "24h")
)
ORDER = "seen(get)[.id == arg(id) and .status exists][-1]"
READ = "not (earlier({})[path(.args.file) == path(file)] exists)"

NARROWER_AND_WIDER = [
    (f"amount + sum({DAY}.args.amount) > 500", f"amount + sum({DAY}.args.amount) > 400"),
    (f"len({HOUR}) >= 3", f"len({DAY}) >= 3"),
    (f"len({HOUR}) >= 100", f"len({HOUR}) >= 50"),
    (f"len({HOUR}) > $cap", f"len({DAY}) > $cap"),
    (f"len({HOUR}) + n > 5", f"len({DAY}) + n > 5"),
    (f"{HOUR} exists", f"{DAY} exists"),
    (f"not ({DAY} exists)", f"not ({HOUR} exists)"),
    (f"len({HOUR}) > 1", f"{HOUR} exists"),
    (f'not ({ORDER}.status in ["pending", "new"])', f'{ORDER}.status != "pending"'),
    (f"not ({ORDER} exists) and id exists", f'{ORDER}.status != "pending"'),
    (f"amount > {ORDER}.total", f"amount >= {ORDER}.total"),
    ('len(seen(a)[.s == "x"]) > 2', 'len(seen(a)[.s in ["x", "y"]]) > 2'),
    (
        'len(earlier(a)[.args.s == "x" and .args.n > 5]) > 2',
        'len(earlier(a)[.args.s in ["x", "y"] and .args.n > 5]) > 2',
    ),
    ("len(failed(t)[.same == true]) >= 2", "len(failed(t)) >= 2"),
    ("len(earlier(a)) >= 3", "len(earlier(a | b)) >= 3"),
    (READ.format("Read | Write"), READ.format("Read")),
    ("earlier(a)[.step > earlier(b)[-1].step] exists", "earlier(a) exists"),
    ('time(d) < "2029-01-01"', 'time(d) < "2030-01-01"'),
    ("time(d) < now() - 48h", "now() - time(d) > 24h"),
    ("a > arg(b)", "b <= arg(a)"),
    ("a[*] > arg(b)", "a[*] >= arg(b)"),
    ('len(p[.id like "cert*"]) > 1', 'len(p[.id like "c*"]) > 1'),
    ("p[.n > 5] exists", "p[.n > 3] exists"),
    ("sum(items.price) > 500", "sum(items.price) > 100"),
]

# Neither covers the other, though one seems to.
UNRELATED = [
    # An amount may be negative.
    (f"amount + sum({HOUR}.args.amount) > 500", f"amount + sum({DAY}.args.amount) > 500"),
    ('sum(seen(a)[.s == "x"].n) > 2', 'sum(seen(a)[.s in ["x", "y"]].n) > 2'),
    # One doubtful element leaves a count undecided.
    (f"len({HOUR}) < 2", f"len({DAY}) < 2"),
    ('len(earlier(a)[.args.s == "x" and .args.n > 5]) > 2', 'len(earlier(a)[.args.s == "x"]) > 2'),
    ("len(p[.n > 5]) > 1", "len(p[.n > 3]) > 1"),
    # The latest of more results is another.
    (f'{ORDER}.status != "pending"', f'{ORDER.replace("get", "get | put")}.status != "pending"'),
    # Two filters each pick for themselves inside an element.
    ("p[.n == 1][.n == 2] exists and q exists", "p[.n == 1 and .m == 2] exists"),
]


@pytest.mark.parametrize(("narrower", "wider"), NARROWER_AND_WIDER)
def test_a_narrower_rule_is_covered_and_a_wider_is_not(narrower, wider):
    assert answer_to(narrower, wider).proved
    assert answer_to(wider, narrower).refuted


@pytest.mark.parametrize(("one", "other"), UNRELATED)
def test_rules_that_only_look_alike_are_told_apart(one, other):
    assert answer_to(one, other).refuted
    assert answer_to(other, one).refuted


def test_a_rule_tries_open_calls_apart_for_each_of_its_tools():
    """With an open call to `a`, the first list may count it while the second does not."""
    assert not answer_to("earlier(a) exists and not (earlier(a | b) exists)").proved


def test_a_tool_that_a_pattern_stands_for_changes_nothing():
    short, long = (f"seen({tools})[-1].n > 1" for tools in ("a*", "a* | ab | a*c"))
    assert answer_to(short, long).proved
    assert answer_to(long, short).proved


def test_two_spellings_of_the_same_tools_still_try_open_calls_apart():
    assert not answer_to("earlier(a*) exists and not (earlier(a* | ab) exists)").proved


def test_a_filter_inside_a_missing_result_needs_no_search(monkeypatch):
    """It is undecided whatever its elements, so no plan for them is tried."""
    tried = []
    real = grounding.fitting_plans
    monkeypatch.setattr(
        grounding, "fitting_plans", lambda found, *rest: tried.extend(found) or real(found, *rest)
    )
    kept = "not (seen({})[-1].items[.id == arg(id)] exists)"
    assert answer_to(kept.format("get | put"), kept.format("get")).refuted
    assert tried
    assert all(listing.base.root != grounding.UNSUPPLIED.root for listing in tried)


def test_a_result_of_an_earlier_call_does_not_displace_the_latest_that_is_seen():
    condition = "earlier(find)[.result.id == arg(id)] exists and seen(f*)[.id == arg(id)][-1].n > 5"
    (rule,) = rules(f"t, {condition}")
    assert evaluate(rule, blocked_examples(rule)[0]) is True


def test_a_pick_reaches_into_a_filter():
    """`x` is picked once for the second rule, so `x[*]` in the first does not stand for it."""
    searched = 'x[*] == "a" and y[. == arg(x)] exists'
    assert not answer_to(searched, 'x == "a" and y[. == arg(x)] exists').proved


def test_an_example_carries_a_plain_past():
    call = answer_to(f"len({DAY}) >= 1", f"len({HOUR}) >= 1").call
    assert call_text(call) == (
        't {"customer": "customer1"} after [{"tool": "refund", '
        '"args": {"customer": "customer1"}, "time": "2029-12-31T23:00:00Z"}]'
    )


def test_a_rule_with_a_past_has_many_examples():
    (rule,) = rules(f"refund, amount + sum({DAY}.args.amount) > 500")
    calls = blocked_examples(rule, count=30)
    assert len(set(map(call_text, calls))) == 30
    assert all(blocks(rule, call) for call in calls)
    assert any(call.after for call in calls)


def test_each_rule_of_a_real_policy_has_both_examples(monkeypatch):
    monkeypatch.setattr(module, "_GROUNDS", 4)
    for rule in load_library([Path(__file__).parents[2] / "examples" / "airline.scar"]).rules:
        assert blocks(rule, blocked_examples(rule)[0]), rule.name
        assert not blocks(rule, allowed_example(rule)), rule.name


def test_the_plain_model_contradicts_no_answer_on_random_rules():
    total = sum(map(trial_with_a_past, range(40)), Counter())
    assert not total["wrong"]
    assert min(total["proved"], total["refuted"]) > 5
    assert total["blocked"] > 50


def test_two_sums_that_are_compared_as_text_get_an_answer():
    total = "sum(earlier(*)[.args.z == arg(x)].args.y)"
    one, other = (f"{total} contains sum($env[not (.z >= arg(y){n})][-2])" for n in ("", " - 1"))
    assert not answer_to(one, other).proved
