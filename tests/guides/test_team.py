import json

import pytest

from tests.guides.runner import run_guide
from tests.postgres import postgres


@pytest.mark.full
def test_a_rule_is_learned_shadowed_enforced_and_rolled_back(tmp_path):
    with postgres() as url:
        output = run_guide("team", tmp_path, {"DATABASE_URL": url})
    records = map(json.loads, (tmp_path / "calls.jsonl").read_text().splitlines())
    fired = [(record["generation"], record["status"]) for record in records if record.get("rules")]
    assert fired == [(2, "failure"), (3, "blocked"), (4, "ok")]
    assert "(OpenInference)" in output
    assert "The new rules are wider" in output
    source = (tmp_path / "scars/learned.scar").read_text()
    assert source.count("Constraint") == source.count("mode shadow") == 1
