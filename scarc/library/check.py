"""The diagnostics that take a proof: rules that never block, always block, or add nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol, TypeVar

from scarc.checker.diagnostic import Diagnostic, Source
from scarc.checker.library import DeclaredRule, Library
from scarc.library.edits import removal
from scarc.library.names import listed_names
from scarc.library.traps import empty_filter, endless_waits
from scarc.prover.implication import Prover, implication
from scarc.rules.call import Request
from scarc.rules.evaluator import blocks
from scarc.rules.model import ALWAYS, Rule, is_as_strong, strictness, tests_in
from scarc.syntax.problem import Fix


class _HoldsRule(Protocol):
    @property
    def rule(self) -> Rule: ...


Held = TypeVar("Held", bound=_HoldsRule)


def all_diagnostics(library: Library) -> list[Diagnostic]:
    """The checker's and the prover's, in the order of the files."""
    order = {module.source: place for place, module in enumerate(library.modules)}
    found = [*library.diagnostics, *prover_diagnostics(library)]
    return sorted(found, key=lambda one: (order[one.source], one.start))


def prover_diagnostics(library: Library, only: Source | None = None) -> Iterator[Diagnostic]:
    """No rule is said to be covered by one that has been, so all can be removed together."""
    live = [one for one in library.declared if one.rule.mode != "off"]
    own = [one for one in live if not one.source.is_standard and only in (None, one.source)]
    # A rule that blocks everything by mistake is the thing to mend, not all that it covers.
    left_out: set[int] = set()
    for declared in own:
        if found := empty_filter(declared) or _always(declared):
            left_out.add(id(declared.rule))
            yield found
    reported = {id(one.rule) for one in own}
    for declared, wait in endless_waits([one for one in live if id(one.rule) not in left_out]):
        if id(declared.rule) in reported:
            left_out.add(id(declared.rule))
            yield wait
    prover = Prover(one.rule for one in live)
    for declared in weakest_first(own):
        if id(declared.rule) not in left_out and (found := _finding(declared, prover, left_out)):
            left_out.add(id(declared.rule))
            yield found


def weakest_first(rules: Iterable[Held]) -> list[Held]:
    """Of rules that cover each other, the weakest is the one to go, and then the latest."""
    ranked = sorted(rules, key=lambda one: strictness(one.rule), reverse=True)
    return ranked[::-1]


def never_blocks(rule: Rule, call: Request | None) -> bool:
    """Whether the rule blocks no call that it can read. `call` may save the proof."""
    if call is not None and blocks(rule, call, decided=True):
        return False
    return Prover(()).implication(rule, decided=True).proved


def always_blocks(rule: Rule) -> bool:
    """Whether the rule has a condition, which every call meets."""
    if rule.condition == ALWAYS or (rule.tools and not blocks(rule, Request(rule.tools[0], {}))):
        return False
    return implication(rule._replace(condition=ALWAYS), [rule]).proved


def _always(declared: DeclaredRule) -> Diagnostic | None:
    rule = declared.rule
    if not always_blocks(rule):
        return None
    message = f"`{rule.name}` blocks every call to its tools, whatever the arguments"
    advice = "look for an `or` that should be an `and`; to block them all, leave the condition out"
    return declared.finding("always-blocks", message, advice)


def _finding(declared: DeclaredRule, prover: Prover, left_out: set[int]) -> Diagnostic | None:
    rule = declared.rule

    def counts(other: Rule) -> bool:
        return (
            other is not rule and id(other) not in left_out and is_as_strong(other.mode, rule.mode)
        )

    answer = prover.implication(rule, counts)
    if never_blocks(rule, answer.call or prover.latest_call):
        is_dead = implication(rule, ()).proved
        what = "can never block a call" if is_dead else "blocks only calls that it cannot read"
        advice = "its tests contradict each other; to ask for two elements of a list, use `[*]`"
        if len([*tests_in(rule.condition)]) == 1:
            advice = "no call to its tools passes its test: correct the test, or remove the rule"
        return _removable(declared, "never-blocks", f"`{rule.name}` {what}", advice)
    if not answer.proved:
        return None
    if any(other.risk < rule.risk for other in answer.by):
        as_risky = prover.implication(rule, lambda one: counts(one) and one.risk >= rule.risk)
        answer = as_risky if as_risky.proved else answer
    message = f"`{rule.name}` is covered by {listed_names([one.name for one in answer.by])}"
    if any(other.risk < rule.risk for other in answer.by):
        advice = f"it adds only its risk, {rule.risk}: raise the other's, or keep both"
        return declared.finding("covered", message, advice)
    advice = "it blocks nothing more: remove it, or run `scarc consolidate`"
    return _removable(declared, "covered", message, advice)


def _removable(declared: DeclaredRule, code: str, message: str, advice: str) -> Diagnostic:
    fix = Fix(f"Remove `{declared.rule.name}`", *removal(declared))
    return replace(declared.finding(code, message, advice), fix=fix)
