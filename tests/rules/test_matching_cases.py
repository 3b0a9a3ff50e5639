import json
from pathlib import Path

import pytest

from scarc import Gate
from scarc.rules.call import Request
from scarc.rules.evaluator import blocking_rules

CASES = json.loads((Path(__file__).parent.parent / "cases" / "matching.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_gate_and_evaluator_give_the_labelled_verdict(case):
    gate = Gate.from_source(case["source"])
    for call in case["calls"]:
        asked = call["tool"], call["args"], call.get("context")
        assert gate.check(*asked).blocked == call["blocked"], call
        assert bool(blocking_rules(gate.rules, Request(*asked))) == call["blocked"], call
