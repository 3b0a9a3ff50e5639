"""Checks one let or rule. The result depends on nothing but the lets and tools in scope."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scarc.checker.aliases import ToolRef
from scarc.checker.catalog import Catalog, ToolFacts
from scarc.checker.example_lints import failures, lint_examples
from scarc.checker.lints import lint_lowered, lint_subject
from scarc.checker.lowering import Binding, Lowering
from scarc.checker.negations import lint_negations
from scarc.checker.scope import Scope
from scarc.checker.suggestion import unknown
from scarc.rules.model import Rule, Subject
from scarc.rules.notation import tool_text
from scarc.syntax import tree
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem, warning


class CheckedLet(NamedTuple):
    binding: Binding
    problems: tuple[Problem, ...]
    used: Mapping[str, Binding]
    consulted: Mapping[ToolRef, ToolFacts]


class CheckedRule(NamedTuple):
    """Unless it `is_sound`, an error has left stand-ins in the rule, and it has no meaning."""

    rule: Rule
    is_sound: bool
    examples: tuple[Example, ...]
    problems: tuple[Problem, ...]
    used: Mapping[str, Binding]
    consulted: Mapping[ToolRef, ToolFacts]


def check_let(node: tree.Let, lets: Mapping[str, Binding], catalog: Catalog) -> CheckedLet:
    catalog = catalog.for_one_check()
    lowering, scope = Lowering(lets, catalog), Scope(catalog)
    binding = lowering.let(node)
    problems = [*lowering.problems, *_unknown_tools(lowering, catalog)]
    problems += lint_lowered(lowering, scope)
    if isinstance(binding.value, Subject):
        problems += lint_subject(binding.value, node.value, scope, lowering.used)
    return CheckedLet(binding, tuple(dict.fromkeys(problems)), lowering.used, catalog.consulted)


def check_rule(
    node: tree.Constraint, lets: Mapping[str, Binding], catalog: Catalog, *, run_examples: bool
) -> CheckedRule:
    catalog = catalog.for_one_check()
    lowering = Lowering(lets, catalog)
    rule = lowering.rule(node)
    is_sound = lowering.is_sound
    examples = lowering.examples(node)
    scope = Scope(catalog, catalog.arguments(rule))
    problems = [
        *lowering.problems,
        *_unknown_tools(lowering, catalog),
        *lint_lowered(lowering, scope),
        *lint_negations(rule.condition, lowering.tests, scope),
    ]
    if run_examples:
        problems += [*failures(rule, examples), *lint_examples(rule, examples, catalog)]
    found = tuple(example for example, _ in examples)
    distinct = tuple(dict.fromkeys(problems))
    return CheckedRule(rule, is_sound, found, distinct, lowering.used, catalog.consulted)


def _unknown_tools(lowering: Lowering, catalog: Catalog) -> Iterator[Problem]:
    """A rule may well be on a tool that nobody has declared, so there only a slip is reported."""
    for ref, node, is_of_run in lowering.tool_names:
        facts = catalog.facts(ref)
        is_written_here = isinstance(node, tree.ToolName)
        if not (facts.is_missing or (facts.meant and is_written_here)):
            continue
        named = [other for other, _, flag in lowering.tool_names if flag == is_of_run]
        message = f"no declaration has the tool `{ref.text}`"
        if facts.meant and ToolRef(facts.meant) not in named:
            found = unknown("unknown-tool", node, message, facts.meant, [facts.meant], tool_text)
            yield found._replace(severity="warning", fix=found.fix if is_written_here else None)
        # A let's list may hold the names of many hosts, of which one is enough.
        elif is_of_run and (is_written_here or all(catalog.facts(n).is_missing for n in named)):
            advice = "a list of a tool that does not exist stays empty; declare it with `Tool`"
            yield warning("unknown-tool", node, message, advice)
