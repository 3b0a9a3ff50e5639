import json
from pathlib import Path

import pytest

from scarc import Gate
from scarc.rules.call import Request
from scarc.rules.evaluator import blocking_rules
from tests import plain_model

CASES = json.loads((Path(__file__).parent.parent / "cases" / "matching.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_gate_evaluator_and_plain_model_give_the_labelled_verdict(case):
    gate = Gate.from_source(case["source"])
    for call in case["calls"]:
        asked = call["tool"], call["args"], call.get("context")
        assert gate.check(*asked).blocked == call["blocked"], call
        assert bool(blocking_rules(gate.rules, Request(*asked))) == call["blocked"], call
        enforced = [rule for rule in gate.rules if rule.enforced]
        by_model = any(plain_model.blocks(rule, Request(*asked)) for rule in enforced)
        assert by_model == call["blocked"], call
