"""Mistakes that take a proof: a filter that keeps nothing, and rules that wait on each other."""

from collections.abc import Iterator, Sequence

from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import DeclaredRule
from scarc.library.names import listed_names
from scarc.prover.implication import Prover, empty_listing
from scarc.rules.evaluator import applies
from scarc.rules.model import Not, Past, Rule, Subject, Test, all_of, run_lists_in
from scarc.rules.notation import subject_text

_LONGEST_SHOWN = 80  # characters of a subject


def empty_filter(declared: DeclaredRule) -> Diagnostic | None:
    listed = empty_listing(declared.rule.condition)
    if listed is None:
        return None
    text = subject_text(listed)
    text = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
    message = f"in `{declared.rule.name}`, no element can pass the filter of `{text}`"
    advice = "its tests are about one element, and contradict each other or the list's tools"
    return declared.finding("empty-filter", message, advice)


def endless_waits(rules: Sequence[DeclaredRule]) -> Iterator[tuple[DeclaredRule, Diagnostic]]:
    """Rules that block every call to a tool until there is a call that is blocked likewise.

    Only `mode block` counts, since a person can let the first call through a rule that asks.
    """
    blocking = {id(one.rule): one for one in rules if one.rule.mode == "block"}
    waits = _waits([one.rule for one in blocking.values()])
    stuck: dict[int, list[str]] = {}
    for tool, by in waits.items():
        for rule in by:
            stuck.setdefault(id(rule), []).append(_name(tool))
    for key, tools in stuck.items():
        rule = blocking[key].rule
        needed = [tool for past in _empty_lists([rule], waits) for tool in _each_tool(past)]
        if not needed:
            continue
        partners = {other.name: None for tool in needed for other in waits[tool]}
        names = [*dict.fromkeys(map(_name, needed))]
        message = f"no call to {listed_names(tools)} can ever pass: `{rule.name}` waits for "
        if [*partners] == [rule.name]:
            message += f"an earlier call to {listed_names(names)}, which it blocks itself"
        else:
            message += f"{listed_names(names)}, which is blocked by {listed_names([*partners])}"
        advice = "a blocked call is in no list of the run: let the first call through"
        yield blocking[key], blocking[key].finding("endless-wait", message, advice)


def _waits(rules: list[Rule]) -> dict[Rule, tuple[Rule, ...]]:
    """The awaited tools of which none can be the first to pass, each with its blocking rules.

    A tool is a rule with one name or pattern and no condition. All are taken to be stuck, and
    those that can then pass all the same are taken out, until none can.
    """
    waiting = [rule for rule in rules if run_lists_in(rule.condition)]
    pasts = (past for rule in waiting for past in run_lists_in(rule.condition))
    waits: dict[Rule, tuple[Rule, ...]] = {tool: () for past in pasts for tool in _each_tool(past)}
    prover = Prover(rules if waits else ())
    while True:
        known = len(waits)
        for tool in [*waits]:
            own = [rule for rule in waiting if tool.tool_patterns or applies(rule, _name(tool))]
            empty = (Not(Test(Subject((), past), "exists")) for past in _empty_lists(own, waits))
            answer = prover.implication(tool._replace(condition=all_of(*empty)), decided=True)
            if answer.proved:
                waits[tool] = answer.by
            else:
                del waits[tool]
        if len(waits) == known:
            return waits


def _empty_lists(rules: list[Rule], stuck: dict[Rule, tuple[Rule, ...]]) -> list[Past]:
    pasts = dict.fromkeys(past for rule in rules for past in run_lists_in(rule.condition))
    return [past for past in pasts if all(tool in stuck for tool in _each_tool(past))]


def _each_tool(past: Past) -> list[Rule]:
    named = [Rule("", (tool,)) for tool in past.tools]
    return named + [Rule("", (), tool_patterns=(pattern,)) for pattern in past.tool_patterns]


def _name(tool: Rule) -> str:
    return (*tool.tools, *tool.tool_patterns)[0]
