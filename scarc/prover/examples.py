"""Calls that show what a rule does. Each has been run through the evaluator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from scarc.prover.implication import Prover
from scarc.rules.call import EXAMPLE_CONTEXT, Call
from scarc.rules.model import ALWAYS, Not, Or, Predicate, Rule, Test, all_of, conjuncts, tests_in
from scarc.rules.notation import json_text, tool_text
from scarc.rules.values import Json

_TRIES_PER_EXAMPLE = 4


def blocked_examples(
    rule: Rule, others: Iterable[Rule] = (), count: int = 1, seed: int = 0
) -> list[Call]:
    """Up to `count` distinct calls that the rule blocks and the others do not, plainest first."""
    prover, rng = Prover(others), Random(seed)
    is_decided = True
    first = prover.implication(rule, decided=True).call
    if first is None:
        is_decided, first = False, prover.implication(rule).call
    if first is None:
        return []
    found = {call_text(first): first}
    for _ in range(count * _TRIES_PER_EXAMPLE):
        if len(found) >= count:
            break
        call = prover.implication(_varied(rule, rng), decided=is_decided, rng=rng).call
        if call is not None:
            found.setdefault(call_text(call), call)
    return list(found.values())[:count]


def _varied(rule: Rule, rng: Random) -> Rule:
    """The same rule in another order, since the search takes the first option of each `or`."""

    def shuffled(predicate: Predicate) -> Predicate:
        if isinstance(predicate, Test):
            return predicate
        if isinstance(predicate, Not):
            return Not(shuffled(predicate.part))
        parts = (
            rng.sample(predicate.parts, len(predicate.parts))
            if isinstance(predicate, Or)
            else predicate.parts
        )
        return type(predicate)(tuple(map(shuffled, parts)))

    return rule._replace(condition=shuffled(rule.condition))


def allowed_example(rule: Rule) -> Call | None:
    """A call to one of its tools that it allows, and that meets as much of it as can be."""
    prover = Prover([rule])
    for near in _nearly(rule):
        call = prover.implication(rule._replace(condition=near), decided=True).call
        if call is not None:
            return call
    return None


def _nearly(rule: Rule) -> Iterator[Predicate]:
    parts = conjuncts(rule.condition)
    for at in reversed(range(len(parts))):
        rest = parts[:at] + parts[at + 1 :]
        yield all_of(
            *rest, *(Test(one.subject, "exists") for one in islice(tests_in(parts[at]), 1))
        )
        yield all_of(*rest)
    yield ALWAYS


def call_text(call: Call) -> str:
    """As on an `expect` line."""
    args = call.args if isinstance(call.args, str) else json_text(call.args)
    context = f" with {json_text(call.context)}" if call.context else ""
    return f"{tool_text(call.tool)} {args}{context}"


def call_json(call: Call) -> dict[str, Json]:
    """The context is spelled out, so that the call means the same in any working folder."""
    context = {**EXAMPLE_CONTEXT, **(call.context or {})}
    return {"tool": call.tool, "args": call.args, "context": context}
