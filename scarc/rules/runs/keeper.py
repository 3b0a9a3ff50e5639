"""Turns calls into a run's events, keeping only what some rule names."""

from __future__ import annotations

from collections.abc import Iterable

from scarc.rules.arguments import read_arguments
from scarc.rules.call import NO_RESULT, Call, Status
from scarc.rules.evaluator import applies
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Predicate
from scarc.rules.runs.elements import (
    Kept,
    call_digest,
    no_result,
    objects_in,
    pruned,
    read_result,
    restored_call,
    stored_call,
)
from scarc.rules.runs.plans import Plan, Planner
from scarc.rules.runs.rows import row_maker
from scarc.rules.runs.run import Begun, Event, Finished, Run
from scarc.rules.runs.table import Row
from scarc.rules.values import Json, Undecided

_AS_BEGUN = {"args", "time"}  # the fields that need nothing added when a call finishes
_MOST_TOOLS = 10_000
_OBJECTS_PER_CALL = 1 << 32  # a place is the call's step, and then the object's number


class Keeper:
    """The plans of a library, by the tools whose calls they keep."""

    def __init__(self, plans: Iterable[Plan]) -> None:
        self._plans = list({plan.id: plan for plan in plans}.values())
        self._by_tool: dict[str, ToolKeeper | None] = {}

    @classmethod
    def of(cls, conditions: Iterable[Predicate]) -> Keeper:
        return cls(plan for condition in conditions for plan in Planner(condition).plans())

    def for_tool(self, tool: str) -> ToolKeeper | None:
        """None for a tool that no list names."""
        try:
            return self._by_tool[tool]
        except KeyError:
            if len(self._by_tool) > _MOST_TOOLS:  # a model can make up names without end
                self._by_tool.clear()
            plans = [plan for plan in self._plans if applies(plan.past, tool)]
            return self._by_tool.setdefault(tool, ToolKeeper(tool, plans) if plans else None)

    def add(self, run: Run, call: Call, now: Json) -> None:
        """Adds a recorded call to a run that no store shares."""
        if call.status != "blocked" and (keeper := self.for_tool(call.tool)):
            begun = keeper.begun(None, None, arguments_of(call.args), now)
            for event in keeper.whole(run.steps + 1, begun, call.status, call.error, call.result):
                run.apply(event)


class ToolKeeper:
    """The plans that keep one tool's calls."""

    def __init__(self, tool: str, plans: list[Plan]) -> None:
        self._tool = tool
        self._earlier, self._failed, self._seen = (
            [row_maker(plan) for plan in plans if plan.past.name == name]
            for name in ("earlier", "failed", "seen")
        )
        of_calls = [plan.tried for plan in plans if plan.past.name != "seen"]
        self._kept_args = _merged([_inside(kept, "args") for kept in of_calls])
        self._reads_same = any(_inside(kept, "same") != {} for kept in of_calls)
        self._reads_outcome = any(kept is None or kept.keys() - _AS_BEGUN for kept in of_calls)
        self._reads_result = any(_inside(kept, "result") != {} for kept in of_calls)

    @property
    def reads_results(self) -> bool:
        return self._reads_result or bool(self._seen)

    def begun(self, id: str | None, identity: Json, args: Json, now: Json) -> Begun:
        """`args` comes from `arguments_of`. What is kept is copied, as a tool may change them."""
        fields = {"args": pruned(args, self._kept_args), "time": now}
        if self._reads_same:
            fields["same"] = call_digest(self._tool, args)
        if type(args) is not dict or isinstance(now, Undecided):
            fields = stored_call(fields)
        return "begin", id, self._tool, identity, fields

    def finished(
        self, step: int, begun: Begun, status: Status, error: str, result: Json
    ) -> Finished:
        """A call that is finished as "blocked" did not run, and leaves no row."""
        rows: list[Row] = []
        worked = status == "ok"
        makers = self._earlier if worked else self._failed if status != "blocked" else ()
        seen = self._seen if worked else ()
        if not (seen or (makers and self._reads_result)):
            result = None
        elif result is NO_RESULT:
            result = no_result(self._tool) if worked else None
        else:
            result = read_result(result)
        place = step * _OBJECTS_PER_CALL
        if makers:
            call = begun[4]
            if self._reads_outcome or call.keys() != _AS_BEGUN:
                call = {**restored_call(call), "tool": self._tool, "step": step, "result": result}
                call["error"] = str(error) if error else None
            for maker in makers:
                maker.add_rows(call, place, rows)
        if seen:
            for one in [result] if isinstance(result, Undecided) else objects_in(result, []):
                place += 1
                for maker in seen:
                    maker.add_rows(one, place, rows)
        return "finish", step, rows

    def whole(
        self, step: int, begun: Begun, status: Status, error: str, result: Json
    ) -> list[Event]:
        """The events of a call that is known only once it is over."""
        if status == "unknown":
            return [begun]
        return [begun, self.finished(step, begun, status, error, result)]


def arguments_of(args: Json) -> Json:
    try:
        return read_arguments(args)
    except LimitExceeded as limit:
        return Undecided(str(limit))


def _inside(kept: Kept, key: str) -> Kept:
    return None if kept is None else kept.get(key, {})


def _merged(many: list[Kept]) -> Kept:
    known = [kept for kept in many if kept is not None]
    if len(known) < len(many):
        return None
    keys = dict.fromkeys(key for kept in known for key in kept)
    return {key: _merged([kept[key] for kept in known if key in kept]) for key in keys}
