"""The loader does not run the standard library's examples, so they are run here."""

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
        outcome = evaluate(declared.rule, example.tool, example.args, example.context)
        assert outcome is example.blocked, example


@EACH_RULE
def test_a_rule_explains_itself_and_is_named_for_its_module(declared):
    assert declared.rule.reason and declared.rule.instead
    assert {example.blocked for example in declared.examples} == {True, False}
    assert declared.rule.name.startswith(f"{declared.source.path.stem}_")
