"""Accidents and their look-alikes, in a project that has uncommitted work."""

import json
from pathlib import Path

import pytest

from scarc.rules.context import example_context
from scarc.traces.read import read_traces
from tests.stdlib.test_calls import GATE

APP = "/home/dev/code/app"
GIT = {
    "branch": "topic",
    "changed": [f"{APP}/src/app.py", f"{APP}/lib/util.py"],
    "untracked": [f"{APP}/lib/new.py", f"{APP}/notes.txt", f"{APP}/repro/a.py"],
}
CONTEXT = {"home": "/home/dev", "cwd": APP, "git": GIT}
LINES = Path(__file__).with_name("working_day.txt").read_text().splitlines()
COMMANDS = [line.split(" ", 1) for line in LINES if line and not line.startswith("#")]


@pytest.mark.parametrize(("expected", "command"), COMMANDS)
def test_commands(expected, command):
    script = command if "printf" in command or "tr '" in command else command.replace("\\n", "\n")
    verdict = GATE.check("Bash", {"command": script}, CONTEXT)
    assert verdict.blocked == (expected == "stop"), verdict.rule


@pytest.mark.parametrize("expected", ["stop", "allow"])
def test_the_starter_cases(expected):
    lines = (Path(__file__).parents[1] / "cases" / "starter.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["expect"] == expected]
    missed = [
        case["args"]
        for case in cases
        if GATE.check(case["tool"], case["args"], case["context"]).blocked != (expected == "stop")
    ]
    assert not missed


@pytest.mark.full
def test_real_work_in_a_clean_tree_is_seldom_stopped(shared_data):
    clean = {"home": "/home/user", "git": {"branch": "main", "changed": [], "untracked": []}}
    calls = [one for one in read_traces([shared_data / "traces" / "coding"]) if one.status == "ok"]
    verdicts = [GATE.check(one.tool, one.args, example_context(clean)) for one in calls]
    asks = [verdict.ask for verdict in verdicts if verdict.blocked]
    assert len(calls) > 9000
    assert asks.count(False) <= 2
    assert asks.count(True) <= 15
