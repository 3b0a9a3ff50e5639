"""Bundles hold the standard library of 0.1.0, whose rules must go on working on today's views."""

from pathlib import Path

import pytest

from scarc import Gate
from scarc.checker.library import load_library
from scarc.rules.context import example_context
from scarc.rules.evaluator import evaluate
from tests.stdlib.test_calls import GATE

RELEASED = load_library([Path(__file__).with_name("release_0_1")], run_examples=False).declared


@pytest.mark.parametrize("declared", RELEASED, ids=lambda one: one.rule.name)
def test_it_decides_its_examples_as_it_did_and_todays_rules_stop_them_too(declared):
    assert declared.rule.name in {rule.name for rule in GATE.rules}
    for example in declared.examples:
        assert evaluate(declared.rule, example.request) is example.blocked, example
        verdict = GATE.check(example.tool, example.args, example_context(example.context))
        assert verdict.blocked or not example.blocked, example


def test_the_lets_that_its_manual_showed_still_work():
    gate = Gate.from_source(
        'import "std/git" except git_reset_hard\n'
        "Constraint mine { block (@shell_tools, @git, @git_readable, not @rehearsal,"
        ' @sh.args[0] == "reset", not (@sh_words[*] == "log")) }'
    )
    assert gate.check("Bash", {"command": "git reset"}).rule == "mine"
