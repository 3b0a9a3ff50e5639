"""Tries rules on the whole log with the gate's own matcher, and with runs played in order."""

from collections.abc import Sequence
from typing import NamedTuple

from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.learner.failures.evidence import Block, calls_in
from scarc.learner.search.screening import screen
from scarc.rules.call import Call, Request
from scarc.rules.context import example_context
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule
from scarc.rules.runs.view import RunView

COUNTEREXAMPLES = 40


class Matches(NamedTuple):
    successes: dict[str, dict[int, Call]]  # by rule: the first that it blocks, by their places
    failures: dict[int, list[str]]  # by place: the rules that surely match

    def merge(self, later: "Matches") -> None:
        self.failures.update(later.failures)
        for name, calls in later.successes.items():
            both = self.successes.get(name, {}) | calls
            self.successes[name] = dict(list(both.items())[:COUNTEREXAMPLES])


def rules_matching(matcher: Matcher, call: Call) -> list[str]:
    """The rules that surely match a call, without its run."""
    request = Request(call.tool, call.args, example_context(call.context))
    return _matching(matcher, request, None, is_sure=True) if matcher.rules else []


def _matching(
    matcher: Matcher, request: Request, past: RunView | None, *, is_sure: bool
) -> list[str]:
    try:
        found = matcher.matching(request, past)
    except LimitExceeded:  # a gate blocks such a call, and no rule is to blame
        return []
    return [rule.name for rule, outcome in found if outcome is True or not is_sure]


def matches_in(
    blocks: Sequence[Block], rules: Sequence[Rule], *, of_successes: bool = True
) -> Matches:
    """Rules that read the run need all the blocks at once. Others may take any share."""
    matcher = Matcher(rules)
    playback, found = Playback(matcher), Matches({}, {})
    tools = {tool for rule in rules for tool in rule.tools}
    screens = {tool: screen([rule for rule in rules if tool in rule.tools]) for tool in tools}
    reads_run, allowed = bool(matcher.history_rules), set()
    for at, call, is_success in calls_in(blocks, tools=None if reads_run else tools):
        is_wanted = of_successes and is_success and call.tool in tools
        is_wanted = is_wanted and screens[call.tool](call.args)
        if is_wanted and not reads_run:
            key = hash(repr((call.tool, call.args, call.context)))
            is_wanted = key not in allowed
            allowed.add(key)
        if not (is_wanted or reads_run):
            continue
        request, past = playback.see(call)
        if is_wanted:
            for name in _matching(matcher, request, past, is_sure=False):
                if len(calls := found.successes.setdefault(name, {})) < COUNTEREXAMPLES:
                    calls[at] = call
        elif not is_success and (names := _matching(matcher, request, past, is_sure=True)):
            found.failures[at] = names
        playback.add(call, past)
    return found
