"""Judges recorded calls in order, each against what the trace says happened before it."""

from __future__ import annotations

from collections.abc import Mapping

from scarc.gate.matcher import Matcher
from scarc.rules.call import NO_RESULT, Call, Request
from scarc.rules.context import example_context, now_in
from scarc.rules.model import reads_time
from scarc.rules.runs.keeper import Keeper
from scarc.rules.runs.run import Run
from scarc.rules.runs.view import NO_RUN, RunView, time_of
from scarc.rules.values import Json, Undecided

_NO_TIME = Undecided("the call has no recorded time, which `--context now=…` can give")


class Playback:
    """For each call in turn: `see` it, judge it with the matcher, and then `add` it."""

    def __init__(self, matcher: Matcher, context: Mapping[str, Json] | None = None) -> None:
        """`context` overrides each call's own."""
        self._given = context or {}
        self._default = example_context(context)
        rules = matcher.history_rules
        self._keeper = Keeper.of(rule.condition for rule in rules) if rules else None
        self._reads_time = any(reads_time(rule.condition) for rule in matcher.rules)
        self._runs: dict[str, Run] = {}
        self.without_results = 0  # calls that worked, and whose missing result some rule reads

    def see(self, call: Call) -> tuple[Request, RunView | None]:
        """What `Matcher.check` and `Matcher.matching` take."""
        context = self._default
        if call.context:
            context = {**context, **call.context, **self._given}
        request = Request(call.tool, call.args, context, call.run, call.id)
        if not self._reads_time:
            return request, None
        now = now_in(context, time_of(Call("", None, time=call.time), _NO_TIME))
        return request, RunView(self._runs.get(call.run) or Run() if call.run else NO_RUN, now)

    def add(self, call: Call, past: RunView | None) -> None:
        if self._keeper and past and not isinstance(past.run, Undecided):
            if call.status == "ok" and call.result is NO_RESULT:
                keeper = self._keeper.for_tool(call.tool)
                self.without_results += 1 if keeper and keeper.reads_results else 0
            self._keeper.add(past.run, call, past.now)
            if past.run.steps:
                self._runs[call.run] = past.run
