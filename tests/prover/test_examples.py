from benchmarks.prover.unknown import standard_rules
from scarc.prover.examples import allowed_example, blocked_examples, call_text
from scarc.rules.evaluator import blocks
from tests.prover.test_implication import rules


def test_examples_are_many_distinct_and_blocked_by_this_rule_alone():
    rule, other = rules(
        'Bash, shell(command).program == "rm"', 'Bash, shell(command).flags[*] == "-v"'
    )
    calls = blocked_examples(rule, [other], count=100)
    assert len(set(map(call_text, calls))) == 100
    assert all(blocks(rule, call) and not blocks(other, call) for call in calls)
    assert calls == blocked_examples(rule, [other], count=100)


def test_a_covered_rule_has_no_example_of_its_own():
    rule, other = rules("t, x > 5", "t, x > 4")
    assert blocked_examples(rule, [other]) == []


def test_an_allowed_example_is_a_near_miss():
    (rule,) = rules('pay, unit == "EUR", amount > 1000')
    assert allowed_example(rule).args in (
        {"unit": "EUR", "amount": 999},
        {"unit": "x", "amount": 1001},
    )
    assert allowed_example(rules("pay")[0]) is None


def test_each_standard_rule_has_a_call_that_it_decidedly_blocks():
    for rule in standard_rules():
        (call,) = blocked_examples(rule)
        assert blocks(rule, call, decided=True), rule.name
