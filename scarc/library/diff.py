"""Compares two sets of rules by the calls that they block."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from scarc.checker.library import Examples, load_library
from scarc.library.sources import is_bundle, rules_in
from scarc.prover.budget import SECONDS, Budget
from scarc.prover.examples import call_json, tidied
from scarc.prover.implication import Answer, Prover
from scarc.rules.call import Request
from scarc.rules.codec import rule_id
from scarc.rules.evaluator import blocks
from scarc.rules.model import Mode, Rule, is_as_strong
from scarc.rules.values import Json

Relation: TypeAlias = Literal["equivalent", "wider", "narrower", "incomparable", "unknown"]

_SECONDS_FOR_ONE_MORE = 1.0  # example, once one has shown that the libraries differ in that way
_SHARE_FOR_A_BETTER_EXAMPLE = 0.2


class Change(NamedTuple):
    """A call that the rule stops, and that the other side allows or, if `is_asked`, asks about."""

    rule: Rule
    call: Request
    is_asked: bool = False

    def as_json(self) -> dict[str, Json]:
        return {**call_json(self.call), "rule": self.rule.name}


@dataclass(frozen=True)
class Comparison:
    """One example for each rule that makes a difference, and the rules that may make one."""

    newly_blocked: list[Change]
    newly_allowed: list[Change]
    unsettled_new: list[Rule]
    unsettled_old: list[Rule]
    new_in_shadow: list[Rule]  # these block nothing, but a reviewer wants to know of them
    gone_from_shadow: list[Rule]
    new_in_warn: list[Rule]
    gone_from_warn: list[Rule]

    @property
    def unsettled(self) -> list[Rule]:
        return [*self.unsettled_old, *self.unsettled_new]

    @property
    def relation(self) -> Relation:
        gains, loses = bool(self.newly_blocked), bool(self.newly_allowed)
        if (self.unsettled_new and not gains) or (self.unsettled_old and not loses):
            return "unknown"
        if gains:
            return "incomparable" if loses else "wider"
        return "narrower" if loses else "equivalent"

    def as_json(self) -> dict[str, Json]:
        return {
            "relation": self.relation,
            "newly_blocked": [change.as_json() for change in self.newly_blocked],
            "newly_allowed": [change.as_json() for change in self.newly_allowed],
            "unsettled": [rule.name for rule in self.unsettled],
            "new_in_shadow": [rule.name for rule in self.new_in_shadow],
            "gone_from_shadow": [rule.name for rule in self.gone_from_shadow],
            "new_in_warn": [rule.name for rule in self.new_in_warn],
            "gone_from_warn": [rule.name for rule in self.gone_from_warn],
        }


def compare_files(old: Path, new: Path, trust: Path | None = None) -> Comparison:
    """Each is a `.scar` file, a folder or a bundle."""
    examples: dict[str, list[Request]] = {}

    def rules_of(path: Path) -> list[Rule]:
        if is_bundle(path):
            return rules_in([path], trust)
        library = load_library([path], run_examples=False).sound()
        for name, calls in library.examples.items():
            examples.setdefault(name, []).extend(calls)
        return library.rules

    return compare(rules_of(old), rules_of(new), examples)


def compare(
    old: Iterable[Rule], new: Iterable[Rule], examples: Examples | None = None
) -> Comparison:
    """Asking is weaker than blocking. Both versions' `examples` are tried before any proof."""
    old, new = list(old), list(new)
    before, after = ([rule for rule in rules if rule.enforced] for rules in (old, new))
    added, removed = _changed(after, before), _changed(before, after)
    budget = Budget(len(added) + len(removed))
    # What may no longer be blocked matters most, and so has the first call on the time.
    lost, unsettled_old = _beyond(removed, after, examples or {}, budget)
    gained, unsettled_new = _beyond(added, before, examples or {}, budget)
    shadows = _only_in("shadow", new, old), _only_in("shadow", old, new)
    warnings = _only_in("warn", new, old), _only_in("warn", old, new)
    return Comparison(gained, lost, unsettled_new, unsettled_old, *shadows, *warnings)


def _only_in(mode: Mode, rules: list[Rule], others: list[Rule]) -> list[Rule]:
    same = {rule_id(other) for other in others if other.mode == mode}
    return [rule for rule in rules if rule.mode == mode and rule_id(rule) not in same]


def uncovered(rules: Iterable[Rule], prover: Prover) -> Iterator[tuple[Rule, Answer]]:
    """The rules not proved to be covered by the prover's, in as strong a mode."""
    for rule in _changed(rules, prover.rules):
        if not (answer := _answer(rule, prover, (), SECONDS)).proved:
            yield rule, answer


def _changed(rules: Iterable[Rule], others: Sequence[Rule]) -> list[Rule]:
    """Those that are not among the others, in as strong a mode."""
    unchanged = set(others)
    changed = [rule for rule in rules if rule not in unchanged]
    # A bundle holds a rule's tests in another order than its source does.
    same = {(rule_id(other), other.mode) for other in others} if changed else set()
    return [r for r in changed if same.isdisjoint(product([rule_id(r)], (r.mode, "block")))]


def _beyond(
    rules: list[Rule], others: list[Rule], examples: Examples, budget: Budget
) -> tuple[list[Change], list[Rule]]:
    prover = Prover(others if rules else ())
    changes: list[Change] = []
    unsettled = []
    for rule in rules:
        seconds = budget.next_question()
        seconds = min(seconds, _SECONDS_FOR_ONE_MORE) if changes else seconds
        answer = _answer(rule, prover, examples.get(rule.name, ()), seconds)
        if answer.call is not None:
            changes.append(Change(rule, answer.call, any(prover.blockers(answer.call))))
        elif not answer.proved:
            unsettled.append(rule)
    return changes, unsettled


def _answer(rule: Rule, prover: Prover, examples: Sequence[Request], seconds: float) -> Answer:
    def counts(other: Rule) -> bool:
        return is_as_strong(other.mode, rule.mode)

    differs = partial(prover.is_counterexample, rule=rule, among=counts)
    if own := next(filter(differs, examples), None):
        return Answer("refuted", call=own)
    if prover.is_plainly_covered(rule, counts):
        return Answer("proved")
    answer = prover.implication(rule, counts, seconds=seconds)
    if (call := answer.call) is None:
        return answer
    if not blocks(rule, call, decided=True):
        seconds *= _SHARE_FOR_A_BETTER_EXAMPLE
        call = prover.implication(rule, counts, decided=True, seconds=seconds).call or call
    is_decided = blocks(rule, call, decided=True)
    return Answer("refuted", call=tidied(call, partial(differs, decided=is_decided)))
