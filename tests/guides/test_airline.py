import json
from pathlib import Path

import pytest

from scarc import Gate

ROOT = Path(__file__).parents[2]
RULES = ROOT / "examples" / "airline.scar"


def test_the_rules_are_sound_and_laid_out(scarc):
    assert "0 errors, 0 warnings" in scarc("check", RULES).stderr
    scarc("fmt", "--check", RULES)


@pytest.mark.parametrize("page", ["history.md", "guides/airline.md"])
def test_the_pages_rules_compile(page):
    blocks = (ROOT / "docs" / page).read_text("utf-8").split("```scar\n")[1:]
    assert Gate.from_source("".join(block.partition("```")[0] for block in blocks)).rules


@pytest.mark.full
def test_the_rules_stop_most_errors_of_the_real_log(scarc, shared_data):
    halves = [shared_data / "traces" / "airline" / half for half in ("learn", "replay")]
    options = "--rules", RULES, "--context", "now=2024-05-15T15:00:00", "--json"
    found = json.loads(scarc("replay", *halves, *options).stdout)
    assert found["failures"] == 73
    assert found["failures_blocked"] >= 58 and found["successes_blocked"] <= 62
