"""The gate that users hold."""

from __future__ import annotations

import os
from _thread import allocate_lock
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, overload

from scarc.errors import TrustError
from scarc.gate.attempt import Attempt
from scarc.gate.matcher import Matcher, RequestFields
from scarc.gate.verdict import Verdict
from scarc.rules.call import Call, Request
from scarc.rules.model import Rule
from scarc.rules.values import Json

if TYPE_CHECKING:
    from scarc.trust.admission import Follower
    from scarc.trust.locations import FilePath

Function = TypeVar("Function", bound=Callable[..., Any])
Context: TypeAlias = Mapping[str, Json]
ContextSource: TypeAlias = Context | Callable[[], Context] | None
RecordTarget: TypeAlias = str | os.PathLike[str] | Callable[[dict[str, Json]], object] | None

_reloading = allocate_lock()  # not on the gate, which frameworks copy


class Matching(Protocol):
    """What a gate needs of a `Matcher`."""

    rules: tuple[Rule, ...]

    def check(self, request: RequestFields, /) -> Verdict: ...


class Gate:
    """Checks tool calls against rules. Safe across threads."""

    def __init__(self, rules: Iterable[Rule], record: RecordTarget = None) -> None:
        self._matcher: Matching = Matcher(rules)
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
    ) -> Gate:
        """Verifies a bundle, or raises TrustError.

        The bundle must keep the L2 and L3 rules of `baseline`, an earlier bundle, and with
        `remember`, those of the last bundle that this user's gates accepted at the same path.
        """
        from scarc.trust.admission import Follower

        follower = Follower(bundle, trust, remember=remember)
        verified = follower.advance(baseline)
        assert verified is not None
        gate = cls(verified.rules, record)
        gate.generation, gate._follower = verified.generation, follower
        return gate

    @classmethod
    def _over(cls, matcher: Matching, generation: int, record: Callable[[Call], None]) -> Gate:
        """A gate over rules that were verified and indexed earlier, as a hook's are."""
        gate = cls(())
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
    def from_source(cls, text: str, record: RecordTarget = None) -> Gate:
        """Unsigned rules, for tests and notebooks. Raises RuleError on a syntax or type error."""
        from scarc.checker.library import library_from_text

        return cls(library_from_text(text, run_examples=False).sound().rules, record)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._matcher.rules

    def check(
        self, tool: str, args: Json, context: Context | None = None, run: str = ""
    ) -> Verdict:
        """`args` is a mapping or JSON text. Never raises on any JSON value."""
        if self._record is None:
            return self._matcher.check((tool, args, context, run, None))
        attempt = self.resume(tool, args, context, run)
        attempt.finish("blocked" if attempt.verdict.blocked else "unknown")
        return attempt.verdict

    def begin(
        self,
        tool: str,
        args: Json,
        context: Context | None = None,
        run: str = "",
        id: str | None = None,
    ) -> Attempt:
        """The way in for a call that is about to run. The record waits for `finish`."""
        return self.resume(tool, args, context, run, id)

    def resume(
        self,
        tool: str,
        args: Json,
        context: Context | None = None,
        run: str = "",
        id: str | None = None,
    ) -> Attempt:
        """An attempt that is no new call: its `begin` is elsewhere, as in another process."""
        verdict = self._matcher.check(Request(tool, args, context, run, id))
        fired = (*filter(None, [verdict.rule]), *verdict.shadowed)
        given = dict(context) if context and isinstance(context, Mapping) else None
        call = Call(
            tool, args, run=run, context=given, rules=fired, generation=self.generation, id=id
        )
        return Attempt(verdict, call, self._record)

    @overload
    def guard(self, function: Function, /) -> Function: ...

    @overload
    def guard(
        self, /, *, tool: str | None = None, context: ContextSource = None
    ) -> Callable[[Function], Function]: ...

    def guard(
        self, function: Any = None, /, *, tool: str | None = None, context: ContextSource = None
    ) -> Any:
        """Makes a function raise Blocked in place of a call that a rule blocks.

        The tool's name is the function's, unless `tool` gives another.
        """
        from scarc.gate.guard import guarded

        def decorate(function: Function) -> Function:
            name = tool or function.__name__
            return guarded(
                function,
                lambda args: self.begin(name, args, context() if callable(context) else context),
            )

        return decorate if function is None else decorate(function)

    def digest(self, tools: Iterable[str] | None = None, max_tokens: int | None = None) -> str:
        """The enforced rules in a few plain lines, for a system prompt."""
        from scarc.gate.digest import digest

        return digest(self.rules, tools, max_tokens)
