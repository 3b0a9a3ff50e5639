"""Forms of a rule in which its calls are easier to find. No proof may rest on them."""

from __future__ import annotations

from random import Random

from scarc.prover.proof.subjects import is_plain_test
from scarc.prover.witness.grounding import by_one_choice
from scarc.rules.model import (
    And,
    Either,
    Or,
    Predicate,
    Rule,
    Test,
    all_of,
    any_of,
    map_children,
    subjects_in,
    tests_in,
)


def varied(rule: Rule, rng: Random) -> Rule:
    """The same rule in another order, since the search takes the first option of each `or`."""

    def shuffled(predicate: Predicate) -> Predicate:
        if isinstance(predicate, Test):
            return predicate
        if isinstance(predicate, Or):
            predicate = Or(tuple(rng.sample(predicate.parts, len(predicate.parts))))
        return map_children(predicate, shuffled)

    return rule._replace(condition=shuffled(rule.condition))


def plainest(rule: Rule, rng: Random | None = None) -> Rule:
    """With one tool, one choice of each `a | b`, and no option with a filter if others have none.

    The choice is the first, or with `rng` any. Each `a | b` that has it makes the same one.
    """
    roots = (subject.root for subject in subjects_in(rule.condition))
    choices = [one for root in roots if isinstance(root, Either) for one in root.alternatives]
    choice = rng.choice(choices) if rng and choices else None
    tools = rule.tools[:1]
    return rule._replace(
        tools=tools,
        tool_patterns=() if tools else rule.tool_patterns[:1],
        condition=_with_plain_options(by_one_choice(rule.condition, choice)),
    )


def _with_plain_options(condition: Predicate) -> Predicate:
    if isinstance(condition, And):
        return all_of(*map(_with_plain_options, condition.parts))
    if isinstance(condition, Or):
        plain = [one for one in condition.parts if all(map(is_plain_test, tests_in(one)))]
        return any_of(*map(_with_plain_options, plain or condition.parts))
    return condition
