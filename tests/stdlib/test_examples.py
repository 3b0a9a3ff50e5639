"""The loader does not run the standard library's examples, so they are run here."""

import re
from pathlib import Path

import pytest

from scarc.checker.imports import standard_modules
from scarc.checker.library import library_from_text
from scarc.rules.evaluator import evaluate

LIBRARY = library_from_text("".join(f'import "{name}"\n' for name in standard_modules()))
EACH_RULE = pytest.mark.parametrize("declared", LIBRARY.declared, ids=lambda one: one.rule.name)


def test_the_checker_finds_nothing():
    assert [found.render() for found in LIBRARY.diagnostics] == []


@EACH_RULE
def test_examples_are_decided_as_they_expect(declared):
    for example in declared.examples:
        outcome = evaluate(declared.rule, example.request)
        assert outcome is example.blocked, example


@EACH_RULE
def test_a_rule_explains_itself_and_is_named_for_its_module(declared):
    assert declared.rule.reason and declared.rule.instead
    assert {example.blocked for example in declared.examples} == {True, False}
    assert declared.rule.name.startswith(f"{declared.source.path.stem}_")


def test_the_manual_lists_each_rule_with_its_mode():
    page = (Path(__file__).parents[2] / "docs" / "stdlib.md").read_text("utf-8")
    cells = re.findall(r"(?m)^\| (`[a-z]+_[^|]*)", page)
    listed = {name: "*ask*" in cell for cell in cells for name in re.findall(r"`(\w+)`", cell)}
    assert listed == {rule.name: rule.mode == "ask" for rule in LIBRARY.rules}
