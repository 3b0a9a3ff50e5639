"""The gate that users hold."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from scarc.errors import TrustError
from scarc.gate.attempt import Attempt
from scarc.gate.matcher import Matcher, RequestFields
from scarc.gate.verdict import Verdict
from scarc.history.store import store_for
from scarc.rules.call import Call
from scarc.rules.model import Rule
from scarc.rules.values import Json

if TYPE_CHECKING:
    from scarc.gate.matcher import Matching
    from scarc.gate.runs import OpenCall, Runs
    from scarc.history.store import HistoryTarget
    from scarc.trust.admission import Follower
    from scarc.trust.locations import FilePath

Function = TypeVar("Function", bound=Callable[..., Any])
Context: TypeAlias = Mapping[str, Json]
ContextSource: TypeAlias = Context | Callable[[], Context] | None
RunSource: TypeAlias = str | Callable[[], str]
RecordTarget: TypeAlias = str | os.PathLike[str] | Callable[[dict[str, Json]], object] | None

# Not on the gate, which frameworks copy. A fork waits for it, or the child would inherit a
# reload that never ends, and its locks on files.
_reloading = RLock()
os.register_at_fork(
    before=_reloading.acquire, after_in_parent=_reloading.release, after_in_child=_reloading.release
)


class Gate:
    """Checks tool calls against rules. Safe across threads."""

    def __init__(
        self, rules: Iterable[Rule], record: RecordTarget = None, *, history: HistoryTarget = None
    ) -> None:
        self._matcher: Matching = Matcher(rules)
        self._history = store_for(history)
        self._runs: Runs | None = None
        self.generation: int | None = None
        self._follower: Follower | None = None
        self._record: Callable[[Call], None] | None = None
        if record is not None:
            from scarc.traces.recorder import Recorder

            self._record = Recorder(record).write

    @classmethod
    def load(
        cls,
        bundle: FilePath,
        trust: FilePath | None = None,
        baseline: FilePath | None = None,
        record: RecordTarget = None,
        *,
        remember: bool = False,
        history: HistoryTarget = None,
    ) -> Gate:
        """Verifies a bundle, or raises TrustError.

        The bundle must keep the L2 and L3 rules of `baseline`, an earlier bundle, and with
        `remember`, those of the last bundle that this user's gates accepted at the same path.
        `history` is where runs are kept: in memory, in a file, or at a `redis://` URL.
        """
        from scarc.trust.admission import Follower

        follower = Follower(bundle, trust, remember=remember)
        verified = follower.advance(baseline)
        assert verified is not None
        gate = cls(verified.rules, record, history=history)
        gate.generation, gate._follower = verified.generation, follower
        return gate

    @classmethod
    def _over(
        cls,
        matcher: Matching,
        generation: int,
        record: Callable[[Call], None],
        history: HistoryTarget = None,
    ) -> Gate:
        """A gate over rules that were verified and indexed earlier, as a hook's are."""
        gate = cls((), history=history if matcher.history_rules else None)
        gate._matcher, gate.generation, gate._record = matcher, generation, record
        return gate

    def reload(self) -> bool:
        """Takes a newer generation, and tells whether there was one.

        On any fault it keeps the last good one and raises TrustError.
        """
        if self._follower is None:
            raise TrustError("this gate was not loaded from a bundle, so it cannot reload")
        with _reloading:
            verified = self._follower.advance()
            if verified is not None:
                # One assignment: a check on another thread sees the old rules or the new.
                self._matcher = Matcher(verified.rules)
                self.generation = verified.generation
            return verified is not None

    @classmethod
    def from_source(
        cls, text: str, record: RecordTarget = None, *, history: HistoryTarget = None
    ) -> Gate:
        """Unsigned rules, for tests and notebooks. Raises RuleError on a syntax or type error."""
        from scarc.checker.library import library_from_text

        return cls(
            library_from_text(text, run_examples=False).sound().rules, record, history=history
        )

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._matcher.rules

    def check(
        self, tool: str, args: Json, context: Context | None = None, run: str = ""
    ) -> Verdict:
        """Reads the run, and adds nothing to it. Never raises on any JSON value."""
        if not run and self._record is None:
            return self._matcher.check((tool, args, context, run, None, ()))
        request = _request(tool, args, context, run, None)
        runs = self._runs_now() if run else None
        verdict = runs.check(request) if runs else self._matcher.check(request)
        if self._record is not None:
            self._attempt(request, verdict, None).finish(
                "blocked" if verdict.blocked else "unknown"
            )
        return verdict

    def begin(
        self,
        tool: str,
        args: Json,
        context: Context | None = None,
        run: str = "",
        id: str | None = None,
    ) -> Attempt:
        """The way in for a call that is about to run: checks it, and adds it to its run."""
        request: RequestFields = tool, args, context, run, id, ()
        if not (type(tool) is type(run) is str and (id is None or type(id) is str)):
            request = _request(tool, args, context, run, id)
        runs, open = self._runs, None
        if run and ((runs and runs.matcher is self._matcher) or (runs := self._runs_now())):
            verdict, open = runs.begin(request)
        else:
            verdict = self._matcher.check(request)
        if self._record is None:
            return Attempt(verdict, None, None, open)
        return self._attempt(request, verdict, open)

    def resume(
        self,
        tool: str,
        args: Json,
        context: Context | None = None,
        run: str = "",
        id: str | None = None,
    ) -> Attempt:
        """An attempt that is no new call: its `begin` is elsewhere, as in another process."""
        request = _request(tool, args, context, run, id)
        if run and (runs := self._runs_now()):
            return self._attempt(request, *runs.begin(request, adds=False))
        return self._attempt(request, self._matcher.check(request), None)

    def recall(self, run: str, newest_first: Iterable[Call]) -> None:
        """Adds the finished calls of a conversation that the run lacks, as after a restart.

        Calls are known by their ids, and are read only back to the first one that the run has.
        """
        if run and (runs := self._runs_now()):
            runs.recall(str(run), newest_first)

    @property
    def reads_runs(self) -> bool:
        """Whether any rule looks at earlier calls."""
        return bool(self._matcher.history_rules)

    def _runs_now(self) -> Runs | None:
        runs, matcher = self._runs, self._matcher
        if runs is not None and runs.matcher is matcher:
            return runs
        if not matcher.history_rules:
            return None
        from scarc.gate.runs import Runs

        runs = self._runs = Runs(matcher, self._history)
        return runs

    def _attempt(self, request: RequestFields, verdict: Verdict, open: OpenCall | None) -> Attempt:
        if self._record is None:
            return Attempt(verdict, None, None, open)
        tool, args, context, run, id, _ = request
        given = dict(context) if context and isinstance(context, Mapping) else None
        call = Call(tool, args, "unknown", "", run, given, "", verdict.fired, self.generation, id)
        return Attempt(verdict, call, self._record, open)

    @overload
    def guard(self, function: Function, /) -> Function: ...

    @overload
    def guard(
        self, /, *, tool: str | None = None, context: ContextSource = None, run: RunSource = ""
    ) -> Callable[[Function], Function]: ...

    def guard(
        self,
        function: Any = None,
        /,
        *,
        tool: str | None = None,
        context: ContextSource = None,
        run: RunSource = "",
    ) -> Any:
        """Makes a function raise Blocked in place of a call that a rule blocks.

        The tool's name is the function's, unless `tool` gives another. `run` names the run.
        """
        from scarc.gate.guard import guarded

        def decorate(function: Function) -> Function:
            name = tool or function.__name__
            return guarded(
                function,
                lambda args: self.begin(
                    name,
                    args,
                    context() if callable(context) else context,
                    run() if callable(run) else run,
                ),
            )

        return decorate if function is None else decorate(function)

    def digest(self, tools: Iterable[str] | None = None, max_tokens: int | None = None) -> str:
        """The enforced rules in a few plain lines, for a system prompt."""
        from scarc.gate.digest import digest

        return digest(self.rules, tools, max_tokens)


def _request(tool: Json, args: Json, context: Context | None, run: Json, id: Json) -> RequestFields:
    """Hosts give enums for tools, and UUIDs and numbers for runs and ids."""
    if type(tool) is not str:
        tool = str(getattr(tool, "value", tool))
    return tool, args, context, str(run) if run else "", id if id is None else str(id), ()
