"""What rules would have done to recorded calls."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.reports.excerpts import clipped, excerpt
from scarc.rules.call import Call, Request
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule, run_lists_in
from scarc.rules.notation import json_text
from scarc.rules.runs.view import RunView
from scarc.rules.values import Json, Undecided
from scarc.secrets.scrub import scrub_call
from scarc.terminal import counted
from scarc.traces.decoding import moment_of
from scarc.traces.flat import flat_form

# A call with no result, or one that a gate stopped, is neither a failure nor a success.
Kind: TypeAlias = Literal["failure", "success", "other"]

MOST_EXAMPLES = 3000  # of each kind over all rules, beyond each rule's first
_LINE_WIDTH = 140
_KINDS: dict[str, Kind] = {"ok": "success", "failure": "failure", "refused": "failure"}


class Match(NamedTuple):
    """A call without its secrets, and what could not be read if the block rests on that."""

    call: Call
    undecided: str = ""


@dataclass
class Tally:
    counts: Counter[Kind] = field(default_factory=Counter)
    undecided: int = 0
    first_undecided: str = ""
    examples: dict[Kind, list[Match]] = field(default_factory=dict)
    places: dict[Kind, "array[int]"] = field(default_factory=dict)  # in the order of the calls

    def doubt(self, quoted: Callable[[str], str] = str) -> str:
        calls = counted(self.undecided, "call")
        return f"Undecided, and so counted, on {calls} (the first: {quoted(self.first_undecided)})."

    def columns(self) -> tuple[int, int, int, int]:
        return self.counts["failure"], self.counts["success"], self.counts["other"], self.undecided

    def good_work(self, rule: Rule) -> tuple[str, list[str]]:
        """What the rule does to calls that worked, and a line for each of the first three."""
        verb = "blocks" if rule.enforced else "warns of" if rule.mode == "warn" else "would block"
        calls = (match.call for match in self.examples.get("success", [])[:3])
        return verb, list(dict.fromkeys(call_line(call, rule) for call in calls))


@dataclass
class Replay:
    """A call counts once in `blocked`, and for every rule that matches it in `by_rule`."""

    rules: dict[str, Rule]
    totals: Counter[Kind] = field(default_factory=Counter)
    blocked: Tally = field(default_factory=Tally)
    warned: Tally = field(default_factory=Tally)  # and not blocked
    shadowed: Tally = field(default_factory=Tally)  # and not blocked
    missed: Tally = field(default_factory=Tally)  # failures that no enforced rule blocks
    by_rule: dict[str, Tally] = field(default_factory=dict)
    past_limits: int = 0
    without_results: int = 0
    times: "array[float]" = field(default_factory=lambda: array("d"))  # NaN where there is none

    def fired(self) -> list[tuple[Rule, Tally]]:
        """Enforced rules first, and of those the ones that block good work."""
        pairs = [(self.rules[name], tally) for name, tally in self.by_rule.items()]
        return sorted(
            pairs,
            key=lambda p: (
                not p[0].enforced,
                -p[1].counts["success"],
                -p[1].counts["failure"],
                p[0].name,
            ),
        )

    def idle(self) -> list[Rule]:
        return [rule for name, rule in self.rules.items() if name not in self.by_rule]

    def headline(self) -> str:
        failures, successes = self.blocked.counts["failure"], self.blocked.counts["success"]
        prevented = f"{failures:,} of {counted(self.totals['failure'], 'failure')}"
        blocked = counted(successes, "success", "successes") if successes else "no success"
        return f"These rules would have prevented {prevented}, and blocked {blocked}."

    def objection(self, most_blocked: int) -> str:
        """Why the rules fail a limit on blocked successes, or nothing."""
        if not self.totals["success"]:
            return "The traces hold no call that worked, so they cannot vouch for the rules."
        if self.blocked.counts["success"] <= most_blocked:
            return ""
        blocked = counted(self.blocked.counts["success"], "success", "successes")
        return f"The rules block {blocked}, and the limit is {most_blocked:,}."

    def notes(self) -> list[str]:
        """What the two main counts leave unsaid."""
        notes = []
        if warned := self.warned.counts:
            failures = counted(warned["failure"], "more failure")
            successes = counted(warned["success"], "success", "successes")
            notes.append(f"Warnings, which block nothing, matched {failures} and {successes}.")
        if shadowed := self.shadowed.counts:
            failures = counted(shadowed["failure"], "more failure")
            successes = counted(shadowed["success"], "more success", "more successes")
            notes.append(f"If enforced, the shadow rules would stop {failures} and {successes}.")
        if self.without_results:
            notes.append(
                f"The traces lack the results of {counted(self.without_results, 'call')} "
                "that rules read, so those rules block more here than in a gate. A gate records "
                "results only with `record_results`."
            )
        if self.past_limits:
            notes.append(f"A limit, not a rule, blocked {counted(self.past_limits, 'call')}.")
        return notes

    def as_json(self) -> dict[str, Json]:
        every_rule = self.fired() + [(rule, Tally()) for rule in self.idle()]
        return {
            "calls": self.totals.total(),
            "failures": self.totals["failure"],
            "successes": self.totals["success"],
            **_counts_json(self.blocked),
            "past_limits": self.past_limits,
            "warn": _counts_json(self.warned),
            "shadow": _counts_json(self.shadowed),
            "rules": [_rule_json(rule, tally) for rule, tally in every_rule],
        }


def replay(
    calls: Iterable[Call],
    rules: Iterable[Rule],
    context: Mapping[str, Json] | None = None,
    *,
    examples: int = 3,
    timeline: bool = False,
) -> Replay:
    """`context` overrides each call's own. `examples` is how many calls of a kind a rule keeps."""
    player = _Player(Matcher(dict.fromkeys(rules)), context or {}, examples, timeline)
    for place, call in enumerate(calls):
        player.play(place, call)
    return player.result


class _Player:
    def __init__(
        self, matcher: Matcher, context: Mapping[str, Json], examples: int, timeline: bool
    ) -> None:
        self.result = Replay({rule.name: rule for rule in matcher.rules})
        self._matcher = matcher
        self._playback = Playback(matcher, context)
        self._examples = examples
        self._kept: Counter[Kind] = Counter()
        self._timeline = timeline

    def play(self, place: int, call: Call) -> None:
        result, kind = self.result, _KINDS.get(call.status, "other")
        result.totals[kind] += 1
        if self._timeline:
            moment = moment_of(call.time) if call.time else None
            result.times.append(moment.timestamp() if moment else math.nan)
        request, past = self._playback.see(call)
        verdict = self._matcher.check(request, past)
        if verdict is not self._matcher.allowed:
            if verdict.blocked:
                self._count(result.blocked, kind, place)
            if verdict.warned and not verdict.blocked:
                self._count(result.warned, kind, place)
            if verdict.shadowed and not verdict.blocked:
                self._count(result.shadowed, kind, place)
            self._count_by_rule(call, request, past, kind, place)
        if kind == "failure" and not verdict.blocked:
            self._count(result.missed, kind, place)
            self._keep(result.missed, kind, call, "")
        self._playback.add(call, past)
        result.without_results = self._playback.without_results

    def _count_by_rule(
        self, call: Call, request: Request, past: RunView | None, kind: Kind, place: int
    ) -> None:
        try:
            matches = self._matcher.matching(request, past)
        except (LimitExceeded, RecursionError):
            self.result.past_limits += 1
            return
        for rule, outcome in matches:
            tally = self.result.by_rule.get(rule.name)
            if tally is None:
                tally = self.result.by_rule[rule.name] = Tally()
            why = outcome.why if isinstance(outcome, Undecided) else ""
            tally.undecided += bool(why)
            tally.first_undecided = tally.first_undecided or why
            self._count(tally, kind, place)
            self._keep(tally, kind, call, why)

    def _count(self, tally: Tally, kind: Kind, place: int) -> None:
        tally.counts[kind] += 1
        if self._timeline:
            tally.places.setdefault(kind, array("L")).append(place)

    def _keep(self, tally: Tally, kind: Kind, call: Call, why: str) -> None:
        kept = tally.examples.setdefault(kind, [])
        if len(kept) < self._examples and (not kept or self._kept[kind] < MOST_EXAMPLES):
            self._kept[kind] += 1
            kept.append(Match(scrub_call(call), why))


def reads_run(rule: Rule) -> bool:
    return bool(run_lists_in(rule.condition))


def call_line(call: Call, rule: Rule) -> str:
    run = (
        f" (in run {clipped(json_text(call.run), _LINE_WIDTH)})"
        if call.run and reads_run(rule)
        else ""
    )
    tool = clipped(call.tool, _LINE_WIDTH // 2)
    return f"{tool} {excerpt(json_text(call.args), _LINE_WIDTH - len(tool) - 1, rule)}{run}"


def _counts_json(tally: Tally) -> dict[str, int]:
    return {
        "failures_blocked": tally.counts["failure"],
        "successes_blocked": tally.counts["success"],
        "others_blocked": tally.counts["other"],
    }


def _rule_json(rule: Rule, tally: Tally) -> dict[str, Json]:
    matches = [match for kept in tally.examples.values() for match in kept]
    return {
        "name": rule.name,
        "mode": rule.mode,
        **_counts_json(tally),
        "undecided": tally.undecided,
        "examples": [flat_form(match.call) for match in matches],
    }
