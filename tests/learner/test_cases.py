"""Small logs, each with calls that the enforced rules must then block and allow."""

import json
from pathlib import Path

import pytest

from scarc import Gate, learn
from scarc.learner.settings import DEFAULT
from scarc.project.never import never

CASES = json.loads((Path(__file__).parents[1] / "cases" / "learning.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, project):
    learned = (
        never(case["never"], [], None, DEFAULT)[0] if "never" in case else learn(case["calls"])
    )
    gate = Gate.from_source(learned.text)
    for verdict in ("block", "allow"):
        for call in case[verdict]:
            found = gate.check(call["tool"], call["args"], call.get("context"))
            assert found.blocked == (verdict == "block"), (call, learned.text)
    written = (learned.text + gate.digest()).lower()
    assert [word for word in case.get("absent", ()) if word in written] == []
