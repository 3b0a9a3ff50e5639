"""Judges calls against their runs, and adds them. Only a library that needs it loads it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import tee
from typing import TYPE_CHECKING

from scarc.gate.matcher import RequestFields
from scarc.gate.verdict import Verdict
from scarc.history.store import Store, Unreachable
from scarc.rules.call import Call, Status
from scarc.rules.context import now_in
from scarc.rules.evaluator import applies
from scarc.rules.runs.elements import call_digest
from scarc.rules.runs.keeper import Keeper, ToolKeeper, arguments_of
from scarc.rules.runs.run import Begun, Event, Run
from scarc.rules.runs.view import RunView, time_of
from scarc.rules.values import Json, Undecided

if TYPE_CHECKING:
    from scarc.gate.matcher import Matching

_MOST_TOOLS = 10_000


class Runs:
    """One generation's rules, over the store that outlives it."""

    def __init__(self, matcher: Matching, store: Store) -> None:
        self.matcher, self._store = matcher, store
        self._keeper = Keeper.of(rule.condition for rule in matcher.history_rules)
        self._by_tool: dict[str, tuple[ToolKeeper | None, bool]] = {}

    def __reduce__(self) -> tuple[type[Runs], tuple[Matching, Store]]:
        return Runs, (self.matcher, self._store)

    def check(self, request: RequestFields) -> Verdict:
        tool, _, context, name, _, _ = request
        if not (self._by_tool.get(tool) or self._look_up(tool))[1]:
            self._store.touch(name)
            return self.matcher.check(request)
        check, now = self.matcher.check, now_in(context)
        try:
            return self._store.update(name, lambda run: (check(request, RunView(run, now)), ()))
        except Unreachable as error:
            return check(request, RunView(Undecided(str(error)), now))

    def begin(self, request: RequestFields, adds: bool = True) -> tuple[Verdict, OpenCall | None]:
        """Checks a call and, if it is allowed and new and `adds`, adds it in the same step."""
        tool, args, context, name, id, _ = request
        keeper, is_judged = self._by_tool.get(tool) or self._look_up(tool)
        if keeper is None:
            return self.check(request), None
        store, now, read = self._store, now_in(context), arguments_of(args)
        identity = None
        if id is not None:
            is_kept_whole = type(read) is dict and not store.is_shared
            identity = read if is_kept_whole else call_digest(tool, read)
        call = OpenCall(store, name, keeper, keeper.begun(id, identity, read, now))

        def decide(run: Run) -> tuple[Verdict, Sequence[Event]]:
            step = run.open_step(id, tool, identity) if run.open else 0
            if not (adds or step) and id:  # a host may report other arguments than it asked about
                step = run.open_step(id, tool)
                call.is_over = not step and run.has_begun(id, tool)
            verdict = self.matcher.check(request, RunView(run, now, step) if is_judged else None)
            if step or verdict.blocked or not adds:
                call.step = step
                return verdict, ()
            call.step = run.steps + 1
            return verdict, (call.begun,)

        try:
            verdict = store.update(name, decide)
        except Unreachable as error:
            call.step = 0
            verdict = self.matcher.check(request, RunView(Undecided(str(error)), now))
            if adds and not verdict.blocked:
                store.add(name, call.opening)
        if verdict.blocked:
            call.was_stopped = adds or not call.step
            call.judge = lambda run: self.matcher.check(request, RunView(run, now, call.step))
        return verdict, call

    def recall(self, name: str, newest_first: Iterable[Call]) -> None:
        now = now_in(None)
        (kept,) = tee((c for c in newest_first if self._keeper.for_tool(c.tool)), 1)

        def events(run: Run) -> list[Event]:
            found: list[Event] = []
            last_step = run.steps
            for call, step in reversed(list(_unknown_to(run, copy(kept)))):
                keeper = self._keeper.for_tool(call.tool)
                assert keeper is not None
                if step:
                    found.append(
                        keeper.finished(step, run.open[step], call.status, call.error, call.result)
                    )
                elif call.status != "blocked":
                    last_step += 1
                    begun = keeper.begun(call.id, None, arguments_of(call.args), time_of(call, now))
                    found += keeper.whole(last_step, begun, call.status, call.error, call.result)
            return found

        self._store.add(name, events)

    def _look_up(self, tool: str) -> tuple[ToolKeeper | None, bool]:
        """What keeps a tool's calls, and whether a rule on that tool reads the run."""
        if len(self._by_tool) > _MOST_TOOLS:
            self._by_tool.clear()
        is_judged = any(applies(rule, tool) for rule in self.matcher.history_rules)
        return self._by_tool.setdefault(tool, (self._keeper.for_tool(tool), is_judged))


def _unknown_to(run: Run, newest_first: Iterator[Call]) -> Iterator[tuple[Call, int]]:
    """The calls since the last one whose outcome the run has, each with its step if it is open."""
    for call in newest_first:
        if call.id and call.status != "unknown":
            step = run.open_step(call.id, call.tool)
            if not step and call.status != "blocked" and run.has_begun(call.id, call.tool):
                return
            yield call, step


class OpenCall:
    """A call of a run, until its outcome is known. Its `step` is 0 while it is in no list."""

    __slots__ = ("_keeper", "_name", "_store", "begun", "is_over", "judge", "step", "was_stopped")

    judge: Callable[[Run], Verdict]  # of a call that was stopped

    def __init__(self, store: Store, name: str, keeper: ToolKeeper, begun: Begun) -> None:
        self._store, self._name, self._keeper, self.begun = store, name, keeper, begun
        self.step = 0
        self.is_over = self.was_stopped = False

    def approve(self) -> Verdict | None:
        """Adds a stopped call that a person has let through, unless a rule now bans it outright."""

        def decide(run: Run) -> tuple[Verdict | None, Sequence[Event]]:
            self.step = step
            verdict = self.judge(run)
            if verdict.blocked and not verdict.ask:
                return verdict, ()
            return None, () if step else self.opening(run)

        step = self.step
        try:
            ban = self._store.update(self._name, decide)
        except Unreachable:
            self.step = step
            return None  # it joins the run when it finishes
        self.was_stopped = ban is not None
        return ban

    def opening(self, run: Run) -> Sequence[Event]:
        self.step = run.steps + 1
        return (self.begun,)

    def finish(self, status: Status, error: str, result: Json) -> None:
        """A call that was stopped counts only if it ran after all, as when a person approved it."""
        if self.is_over or (self.was_stopped and status in ("blocked", "refused")):
            return

        def events(run: Run) -> Sequence[Event]:
            if not self.step:
                if status == "blocked":
                    return ()
                return self._keeper.whole(run.steps + 1, self.begun, status, error, result)
            begun = run.open.get(self.step)
            if begun is None or status == "unknown":
                return ()
            return (self._keeper.finished(self.step, begun, status, error, result),)

        self._store.add(self._name, events)
