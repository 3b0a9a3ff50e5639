"""Checks one let or rule. The result depends on nothing but the lets and tools in scope."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scarc.checker.lints import lint_tests
from scarc.checker.lowering import Binding, Lowering
from scarc.checker.negations import lint_negations
from scarc.checker.shapes import ANY, Shape, merged
from scarc.rules.evaluator import applies, evaluate
from scarc.rules.model import Rule
from scarc.rules.patterns import tool_matches
from scarc.rules.values import Undecided
from scarc.syntax import tree
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem


class CheckedLet(NamedTuple):
    binding: Binding
    problems: tuple[Problem, ...]
    used: Mapping[str, Binding]


class CheckedRule(NamedTuple):
    """Unless it `is_sound`, an error has left stand-ins in the rule, and it has no meaning."""

    rule: Rule
    is_sound: bool
    examples: tuple[Example, ...]
    problems: tuple[Problem, ...]
    used: Mapping[str, Binding]
    arguments: Shape


def check_let(node: tree.Let, lets: Mapping[str, Binding]) -> CheckedLet:
    lowering = Lowering(lets)
    binding = lowering.let(node)
    written_here = [pair for pair in lowering.tests if isinstance(pair[1], tree.Test)]
    problems = (*lowering.problems, *lint_tests(written_here, ANY))
    return CheckedLet(binding, problems, lowering.used)


def check_rule(
    node: tree.Constraint,
    lets: Mapping[str, Binding],
    tools: Mapping[str, Shape],
    *,
    run_examples: bool,
) -> CheckedRule:
    lowering = Lowering(lets)
    rule = lowering.rule(node)
    is_sound = lowering.is_sound
    examples = lowering.examples(node)
    arguments = arguments_of(rule, tools)
    problems = [
        *lowering.problems,
        *lint_tests(lowering.tests, arguments),
        *lint_negations(rule.condition, lowering.tests, arguments),
        *(_failures(rule, examples) if run_examples else ()),
    ]
    found = tuple(example for example, _ in examples)
    distinct = tuple(dict.fromkeys(problems))
    return CheckedRule(rule, is_sound, found, distinct, lowering.used, arguments)


def arguments_of(rule: Rule, tools: Mapping[str, Shape]) -> Shape:
    """The arguments of a rule's tools, which are known only if every one is declared."""
    shapes = [_declared(name, tools) for name in rule.tools]
    shapes += [tools.get(pattern, ANY) for pattern in rule.tool_patterns]
    return merged(shapes) if shapes else ANY


def _declared(tool: str, tools: Mapping[str, Shape]) -> Shape:
    if tool in tools:
        return tools[tool]
    return next((s for name, s in tools.items() if "*" in name and tool_matches(name, tool)), ANY)


def _failures(rule: Rule, examples: list[tuple[Example, tree.Expect]]) -> Iterator[Problem]:
    for example, node in examples:
        outcome = evaluate(rule, example.request)
        if (outcome is not False) == example.blocked:
            continue
        advice = "change the rule, or the example if it is wrong"
        if isinstance(outcome, Undecided):
            advice = f"a rule blocks what it cannot decide, and here {outcome.why}"
        elif not applies(rule, example.tool):
            advice = f"the rule does not apply to the tool `{example.tool}`"
        verb = "lets this call through" if example.blocked else "blocks this call"
        yield Problem("example-fails", node.start, node.end, f"`{rule.name}` {verb}", advice)
