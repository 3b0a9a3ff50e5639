"""A call from its check to its result, so that it is counted and recorded once."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.errors import InputError
from scarc.gate.verdict import Verdict
from scarc.rules.call import NO_RESULT, STATUS_SPELLED, Call, Status
from scarc.rules.values import Json

if TYPE_CHECKING:
    from scarc.gate.runs import OpenCall


class Attempt:
    """A call that has its verdict. A `with` block finishes it as "ok", or with what was raised."""

    __slots__ = ("_call", "_open", "_record", "verdict")

    def __init__(
        self,
        verdict: Verdict,
        call: Call | None = None,
        record: Callable[[Call], None] | None = None,
        open: OpenCall | None = None,
    ) -> None:
        """`call` is what to `record`, and `open` its place in a run."""
        self.verdict = verdict
        self._call, self._record, self._open = call, record, open

    def finish(
        self, status: Status, error: str = "", result: Json = NO_RESULT, *, by: str = ""
    ) -> None:
        """Only the first outcome counts. `by` is "person" where a person refused the call."""
        if status != "ok":
            status = _status_spelled(status)
        record, open = self._record, self._open
        self._record = self._open = None
        if open:
            open.finish(status, error, result)
        if record and self._call:
            record(self._call._replace(status=status, error=error, result=result, by=by))

    @property
    def is_kept(self) -> bool:
        """Whether a run or a record is waiting for the outcome."""
        return bool(self._open or self._record)

    def approve(self) -> bool:
        """Says that a person has agreed to a call that a rule asks about, and whether it may run.

        It may not if other calls have used up a cap in the meantime. `verdict` then says so.
        """
        if self.verdict.ask and self._open and (ban := self._open.approve()):
            self.verdict = ban
        return self.verdict.ask or not self.verdict.blocked

    def withdraw(self) -> None:
        """Finishes as "blocked", with no record: the call begins anew once answered or edited."""
        self._record = None
        self.finish("blocked")

    def omit_blocking_rule(self) -> None:
        """For a call whose block is on record already, so that the rule fires once for it."""
        if self._call:
            self._call = self._call._replace(rules=self.verdict._replace(rule=None).fired)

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


def _status_spelled(given: object) -> Status:
    """A status that is misread would take a call that worked out of its run's caps."""
    status = STATUS_SPELLED.get(str(getattr(given, "value", given)).strip().lower())
    if status is None:
        raise InputError(
            f"the status {given!r} is none of ok, failure, refused, blocked and unknown"
        )
    return status
