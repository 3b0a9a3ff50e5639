"""The gate that users hold."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable, Iterable, Mapping
from sys import modules
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from scarc.errors import ScarcError, TrustError
from scarc.gate.attempt import Attempt
from scarc.gate.matcher import Matcher, RequestFields
from scarc.gate.verdict import Verdict
from scarc.history.store import store_for
from scarc.rules.call import Call, Status
from scarc.rules.context import recorded_context
from scarc.rules.model import Rule
from scarc.rules.values import Json

if TYPE_CHECKING:
    from scarc.gate.following import BundleSource
    from scarc.gate.matcher import Matching
    from scarc.gate.runs import OpenCall, Runs
    from scarc.history.store import HistoryTarget, Store
    from scarc.trust.bundle import Bundle
    from scarc.trust.locations import FilePath

Function = TypeVar("Function", bound=Callable[..., Any])
Context: TypeAlias = Mapping[str, Json]
ContextSource: TypeAlias = Context | Callable[[], Context] | None
RunSource: TypeAlias = str | Callable[[], str] | None
RecordTarget: TypeAlias = str | os.PathLike[str] | Callable[[dict[str, Json]], object] | None

_OPENTELEMETRY = "opentelemetry.sdk"  # a program that has not imported it exports nothing

# Not on the gate, which frameworks copy. A fork waits for it, or the child would inherit a
# reload that never ends, and its locks on files.
_reloading = RLock()
os.register_at_fork(
    before=_reloading.acquire, after_in_parent=_reloading.release, after_in_child=_reloading.release
)


class Gate:
    """Checks tool calls against rules. Safe across threads."""

    def __init__(
        self,
        rules: Iterable[Rule],
        record: RecordTarget = None,
        *,
        history: HistoryTarget = None,
        record_results: bool = False,
    ) -> None:
        self._matcher: Matching = Matcher(rules)
        self._history = store_for(history)
        self._runs: Runs | None = None
        self.generation: int | None = None
        self._digest = ""
        self._source: BundleSource | None = None
        self._record: Callable[[Call], None] | None = None
        self._records_results = record is not None and record_results
        self._timestamp: Callable[[], str] = str
        if record is not None:
            from scarc.traces.recorder import Recorder, timestamp

            self._record = Recorder(record, results=record_results).write
            self._timestamp = timestamp

    @classmethod
    def load(
        cls,
        bundle: FilePath,
        trust: FilePath | None = None,
        baseline: FilePath | None = None,
        record: RecordTarget = None,
        *,
        remember: bool | None = None,
        history: HistoryTarget = None,
        record_results: bool = False,
    ) -> Gate:
        """Verifies a bundle, which is a file or an HTTPS URL, or raises TrustError.

        The bundle must keep the L2 and L3 rules of `baseline`, an earlier bundle, and with
        `remember=True`, those of the last bundle that this user's gates accepted at the same path.
        With neither, a bundle that has gone back to an older generation is passed over for the
        newest that was loaded from there, unless `remember` is False.
        `history` is where runs are kept: in memory, in a file, or at a `redis://` URL.
        """
        from scarc.gate.following import BundleSource

        if baseline is not None:  # the kept bundle might not meet it
            remember = bool(remember)
        source = BundleSource(bundle, trust, remember=remember)
        verified = source.advance(baseline)
        assert verified is not None
        gate = cls((), record, history=history, record_results=record_results)
        gate._source = source
        gate._enforce(verified)
        return gate

    @classmethod
    def _over(
        cls,
        matcher: Matching,
        generation: int,
        record: Callable[[Call], None],
        store: Store | None,
    ) -> Gate:
        """A gate over rules that were verified and indexed earlier, as a hook's are."""
        gate = cls(())
        gate._history = store or gate._history
        gate._matcher, gate.generation, gate._record = matcher, generation, record
        return gate

    def reload(self) -> bool:
        """Takes a newer generation, and tells whether there was one.

        On any fault it keeps the last good one and raises TrustError.
        """
        source = self._bundle_source()
        source.download()  # outside the lock, which a slow server must not hold
        with _reloading:
            verified = source.advance(downloads=False)
            if verified is None or verified.digest == self._digest:
                return False
            self._enforce(verified)
            return True

    def watch(
        self, seconds: float | None = None, on_fault: Callable[[ScarcError], object] | None = None
    ) -> Gate:
        """Reloads in the background for as long as the gate lives, and returns the gate.

        A bundle that it cannot take is reported once, to `on_fault` or else to the log.
        """
        self._bundle_source().watch(self, seconds, on_fault)
        return self

    def _bundle_source(self) -> BundleSource:
        if self._source is None:
            raise TrustError("this gate was not loaded from a bundle, so it cannot reload")
        return self._source

    def _enforce(self, bundle: Bundle) -> None:
        # One assignment: a check on another thread sees the old rules or the new.
        self._matcher = Matcher(bundle.rules, bundle.generation, bundle.digest)
        self.generation, self._digest = bundle.generation, bundle.digest

    @classmethod
    def from_source(
        cls,
        text: str,
        record: RecordTarget = None,
        *,
        history: HistoryTarget = None,
        record_results: bool = False,
    ) -> Gate:
        """Unsigned rules, for tests and notebooks. Raises RuleError on a syntax or type error."""
        from scarc.checker.library import library_from_text

        rules = library_from_text(text, run_examples=False).sound().rules
        return cls(rules, record, history=history, record_results=record_results)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._matcher.rules

    def check(
        self, tool: str, args: Json, context: Context | None = None, run: str = ""
    ) -> Verdict:
        """Reads the run, and adds nothing to it. Never raises on any JSON value."""
        if not run and self._record is None and _OPENTELEMETRY not in modules:
            return self._matcher.check((tool, args, context, run, None, ()))
        request = _request(tool, args, context, run, None)
        runs = self._runs_now() if run else None
        verdict = runs.check(request) if runs else self._matcher.check(request)
        if _OPENTELEMETRY in modules:
            _report(request, verdict)
        if self._record is not None:
            status: Status = "blocked" if verdict.blocked else "unknown"
            self._attempt(request, verdict, None).finish(status)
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
        # The usual cases of `_request`, `_runs_now` and `_attempt` are inline, to save the calls.
        request: RequestFields = tool, args, context, run, id, ()
        if not (type(tool) is type(run) is str and (id is None or type(id) is str)):
            request = _request(tool, args, context, run, id)
        runs, open = self._runs, None
        if run and ((runs and runs.matcher is self._matcher) or (runs := self._runs_now())):
            verdict, open = runs.begin(request)
        else:
            verdict = self._matcher.check(request)
        if _OPENTELEMETRY in modules:
            _report(request, verdict)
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

    @property
    def keeps_results(self) -> bool:
        """Whether a rule or a record may read results, which some hosts take time to give."""
        return self._records_results or self.reads_runs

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
        given = recorded_context(context)
        began = self._timestamp()  # parallel calls are replayed in the order that they began
        call = Call(
            *(tool, args, "unknown", "", run, given, began, verdict.fired, verdict.generation, id),
            digest=verdict.digest,
            undecided=verdict.undecided,
        )
        return Attempt(verdict, call, self._record, open)

    @overload
    def guard(self, function: Function, /) -> Function: ...

    @overload
    def guard(
        self, /, *, tool: str | None = None, context: ContextSource = None, run: RunSource = None
    ) -> Callable[[Function], Function]: ...

    def guard(
        self,
        function: Any = None,
        /,
        *,
        tool: str | None = None,
        context: ContextSource = None,
        run: RunSource = None,
    ) -> Any:
        """Makes a function raise Blocked in place of a call that a rule blocks.

        The tool's name is the function's, unless `tool` gives another. `run` names the run,
        which by default is that of the framework's call that the function runs in.
        """
        from scarc.gate.guard import guarded
        from scarc.gate.nesting import current_id, current_run

        def decorate(function: Function) -> Function:
            name = tool or function.__name__
            return guarded(
                function,
                lambda args: self.begin(
                    name,
                    args,
                    context() if callable(context) else context,
                    run() if callable(run) else current_run() if run is None else run,
                    current_id(name),
                ),
            )

        return decorate if function is None else decorate(function)

    def digest(self, tools: Iterable[str] | None = None, max_tokens: int | None = None) -> str:
        """The enforced rules in a few plain lines, for a system prompt."""
        from scarc.gate.digest import digest

        return digest(self.rules, tools, max_tokens)


def _report(request: RequestFields, verdict: Verdict) -> None:
    from scarc.gate.telemetry import report

    report(request, verdict)


def _request(tool: Json, args: Json, context: Context | None, run: Json, id: Json) -> RequestFields:
    """Hosts give enums for tools, and UUIDs and numbers for runs and ids."""
    if type(tool) is not str:
        tool = str(getattr(tool, "value", tool))
    return tool, args, context, str(run) if run else "", id if id is None else str(id), ()
