"""Calls that show what a rule does. Each has been run through the evaluator."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain, islice
from random import Random

from scarc.prover.implication import Prover
from scarc.prover.witness.samples import MADE_UP_WORD
from scarc.prover.witness.variants import varied
from scarc.rules.call import Call, Request
from scarc.rules.context import example_context
from scarc.rules.examples import after_json, setting_text
from scarc.rules.model import (
    ALWAYS,
    Predicate,
    Rule,
    Test,
    all_of,
    conjuncts,
    tests_in,
)
from scarc.rules.notation import json_text, tool_text
from scarc.rules.values import Json

_TRIES_PER_EXAMPLE = 4
_NEAR_MISSES = 4
_TIDYING_STEPS = 12
_SIMPLER_TRIED = 24  # in each step
_WORD = re.compile(r"""[^\s'"]+""")


def blocked_examples(
    rule: Rule, others: Iterable[Rule] = (), count: int = 1, seed: int = 0
) -> list[Request]:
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
        call = prover.implication(varied(rule, rng), decided=is_decided, rng=rng).call
        if call is not None:
            found.setdefault(call_text(call), call)
    return list(found.values())[:count]


def allowed_example(rule: Rule) -> Request | None:
    """A call to one of its tools that it allows, as like a blocked call as can be found."""
    prover, parts = Prover([rule]), conjuncts(rule.condition)
    blocked = Prover(()).implication(rule).call
    target = call_text(blocked) if blocked else ""
    for conditions in (_nearly(parts), [ALWAYS]):
        answers = (prover.implication(rule._replace(condition=c), decided=True) for c in conditions)
        if calls := [answer.call for answer in answers if answer.call]:
            return max(
                calls, key=lambda call: SequenceMatcher(None, call_text(call), target).ratio()
            )
    return None


def _nearly(parts: tuple[Predicate, ...]) -> Iterator[Predicate]:
    """All parts but one, whose subject is still there."""
    for at in range(len(parts))[: -_NEAR_MISSES - 1 : -1]:
        there = (Test(test.subject, "exists") for test in islice(tests_in(parts[at]), 1))
        yield all_of(*parts[:at], *parts[at + 1 :], *there)
    if parts:
        yield all_of(*parts[:-1])


def tidied(call: Request, still_shows: Callable[[Request], bool]) -> Request:
    """Without the elements, keys and made-up words that the search for it left behind."""
    for _ in range(_TIDYING_STEPS):
        simpler = chain(
            (call._replace(args=args) for args in islice(_simpler(call.args), _SIMPLER_TRIED)),
            (call._replace(after=run) for run in islice(_simpler_run(call.after), _SIMPLER_TRIED)),
        )
        if (found := next(filter(still_shows, simpler), None)) is None:
            break
        call = found
    return call


def _simpler_run(run: tuple[Call, ...]) -> Iterator[tuple[Call, ...]]:
    """Calls that are alike stay so."""
    for one in (call for at, call in enumerate(run) if call not in run[at - 1 : at]):
        yield tuple(call for call in run if call != one)
        changed = [one._replace(args=args) for args in _simpler(one.args)]
        changed += [one._replace(result=result) for result in _simpler(one.result)]
        yield from (tuple(other if call == one else call for call in run) for other in changed)


def _simpler(value: Json) -> Iterator[Json]:
    """Text only loses what was made up, so that a command or a query stays a real one."""
    if isinstance(value, dict):
        yield from ({k: v for k, v in value.items() if k != key} for key in value)
        yield from ({**value, key: one} for key in value for one in _simpler(value[key]))
    elif isinstance(value, list):
        for at, element in enumerate(value):
            yield [*value[:at], *value[at + 1 :]] if len(value) > 1 else element
            yield from ([*value[:at], one, *value[at + 1 :]] for one in _simpler(element))
    elif isinstance(value, str):
        for word in _WORD.finditer(value):
            if MADE_UP_WORD.search(word[0]):
                for plain in ("x", MADE_UP_WORD.sub("x", word[0])):
                    yield value[: word.start()] + plain + value[word.end() :]


def call_text(call: Request) -> str:
    """As on an `expect` line."""
    args = call.args if isinstance(call.args, str) else json_text(call.args)
    return f"{tool_text(call.tool)} {args}{setting_text(call)}"


def call_json(call: Request) -> dict[str, Json]:
    """The context is spelled out, so that the call means the same in any working folder."""
    context = dict(example_context(call.context))
    after = {"after": after_json(call)} if call.after else {}
    return {"tool": call.tool, "args": call.args, "context": context, **after}
