"""The labelled cases of rules that see the run."""

import json
from pathlib import Path

import pytest

from scarc import Gate, RuleError
from scarc.rules.call import Request
from scarc.rules.codec import logic_text, rule_id
from scarc.rules.decoding import LogicReader
from scarc.rules.evaluator import blocking_rules
from scarc.rules.examples import earlier_call
from scarc.rules.wording import describe
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse
from scarc.syntax.printer import print_rule
from tests import plain_model

CASES = json.loads((Path(__file__).parents[2] / "cases" / "history.json").read_text("utf-8"))
VALID = [pytest.param(case, id=case["name"]) for case in CASES if not case.get("error")]
INVALID = [pytest.param(case, id=case["name"]) for case in CASES if case.get("error")]


def feed(gate, records, run):
    for call in map(earlier_call, records):
        attempt = gate.begin(call.tool, call.args, {"now": call.time} if call.time else None, run)
        if call.status != "unknown":
            attempt.finish(call.status, call.error, call.result)


@pytest.mark.parametrize("case", VALID)
def test_the_gate_gives_the_labelled_verdict(case):
    gate = Gate.from_source(case["source"])
    for number, call in enumerate(case["calls"]):
        run = f"run {number}" if call.get("run", True) else ""
        feed(gate, call.get("after", []), run)
        asked = call["tool"], call["args"], call.get("context"), run
        assert gate.check(*asked).blocked == call["blocked"], call
        assert gate.begin(*asked).verdict.blocked == call["blocked"], call


@pytest.mark.parametrize("case", VALID)
def test_an_example_gives_the_labelled_verdict(case):
    rules = Gate.from_source(case["source"]).rules
    for call in case["calls"]:
        if call.get("run", True):
            after = tuple(map(earlier_call, call.get("after", [])))
            request = Request(call["tool"], call["args"], call.get("context"), after=after)
            assert bool(blocking_rules(rules, request)) == call["blocked"], call
            assert any(plain_model.blocks(rule, request) for rule in rules) == call["blocked"], call


@pytest.mark.parametrize("case", VALID)
def test_a_rule_stays_itself_when_formatted_printed_or_stored(case):
    rules = Gate.from_source(case["source"]).rules
    formatted = format_document(parse(case["source"]))
    assert Gate.from_source(formatted).rules == rules
    assert format_document(parse(formatted)) == formatted
    for rule in rules:
        assert Gate.from_source(print_rule(rule)).rules == (rule,)
        stored = rule._replace(condition=LogicReader().read(logic_text(rule))[2])
        assert rule_id(stored) == rule_id(rule)
        assert "NamedTuple" not in describe(rule) and "kind=" not in describe(rule)


@pytest.mark.parametrize("case", INVALID)
def test_what_is_not_in_the_language_is_an_error_with_help(case):
    with pytest.raises(RuleError) as raised:
        Gate.from_source(case["source"])
    assert "help: " in str(raised.value)
