"""A call from its check to its result, so that it is recorded once."""

from __future__ import annotations

from collections.abc import Callable

from scarc.gate.verdict import Verdict
from scarc.rules.call import NO_RESULT, Call, Status
from scarc.rules.values import Json


class Attempt:
    """As a context manager around the tool, it finishes as "ok" or with what was raised."""

    __slots__ = ("_call", "_record", "verdict")

    def __init__(self, verdict: Verdict, call: Call, record: Callable[[Call], None] | None) -> None:
        self.verdict = verdict
        self._call = call
        self._record = record

    def finish(self, status: Status, error: str = "", result: Json = NO_RESULT) -> None:
        """Only the first result counts."""
        record, self._record = self._record, None
        if record:
            record(self._call._replace(status=status, error=error, result=result))

    def withdraw(self) -> None:
        """Finishes as "blocked", with no record: the call begins anew once answered or edited."""
        self._record = None
        self.finish("blocked")

    def omit_blocking_rule(self) -> None:
        """For a call whose block is on record already, so that the rule fires once for it."""
        self._call = self._call._replace(rules=self.verdict.shadowed)

    def fail(self, error: BaseException) -> None:
        """Finishes with what the tool raised."""
        if isinstance(error, Exception):
            self.finish("failure", f"{type(error).__name__}: {error}")
        else:
            self.finish("unknown")  # cancelled or interrupted

    def __enter__(self) -> Attempt:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.finish("ok")
        else:
            self.fail(error)
