"""A run as one call sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scarc.rules.call import Call, Request
from scarc.rules.context import EXAMPLE_NOW, now_in
from scarc.rules.values import Advice, Json, Undecided

if TYPE_CHECKING:
    from scarc.rules.runs.plans import Plan
    from scarc.rules.runs.run import Run

NO_RUN = Undecided(
    Advice("The rule reads the earlier calls, so a run is needed, and the host named none.")
)


class RunView:
    """The run, or why it is not known; the call's `now()`; and its own step, if it began before."""

    __slots__ = ("has_open", "now", "own_step", "run")

    def __init__(self, run: Run | Undecided, now: Json, own_step: int = 0) -> None:
        self.run, self.now, self.own_step = run, now, own_step
        self.has_open = not isinstance(run, Undecided) and bool(run.open)

    def run_for(self, plan: Plan) -> Run | Undecided:
        return self.run


class ExampleRun(RunView):
    """The calls of an example's `after`. Each table is made when a rule first asks for it."""

    __slots__ = ("_calls", "_runs")

    def __init__(self, request: Request) -> None:
        super().__init__(NO_RUN, now_in(request.context, EXAMPLE_NOW))
        self._calls = request.after
        self._runs: dict[str, Run] = {}
        self.has_open = any(call.status == "unknown" for call in request.after)

    def run_for(self, plan: Plan) -> Run:
        from scarc.rules.runs.keeper import Keeper
        from scarc.rules.runs.run import Run

        if plan.id not in self._runs:
            run = self._runs[plan.id] = Run()
            keeper = Keeper([plan])
            for step, call in enumerate(self._calls):
                run.steps = step  # so that steps agree between tables
                keeper.add(run, call, time_of(call, self.now))
        return self._runs[plan.id]


def time_of(call: Call, otherwise: Json) -> Json:
    """The `now()` of a recorded call: its context's, or else its recorded time."""
    return now_in(call.context, now_in({"now": call.time}) if call.time else otherwise)
