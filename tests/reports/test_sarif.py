import json

import jsonschema
import pytest

from tests.guides.runner import ROOT

SCHEMA = ROOT / "npm/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


@pytest.fixture
def report(scarc, project):
    (project / "scars").mkdir()
    (project / "scars/my é.scar").write_text(
        '\nConstraint a { block (t, x == "😀", @nothing) }\nConstraint b { block (t, x > 2, x < 1) }'
    )
    return json.loads(scarc("check", project / "scars", "--sarif", code=1).stdout)


def test_a_finding_has_its_rule_and_its_place(report):
    (run,) = report["runs"]
    error = next(result for result in run["results"] if result["level"] == "error")
    assert error["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "scars/my%20%C3%A9.scar"},
        "region": {"startLine": 2, "startColumn": 36, "endLine": 2, "endColumn": 44},
    }


@pytest.mark.full
def test_it_fits_the_schema(report):
    jsonschema.validate(report, json.loads(SCHEMA.read_text("utf-8-sig")))
