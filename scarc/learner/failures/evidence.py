"""One pass over calls, keeping what learning needs. Pieces of a log merge into the whole."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from zlib import crc32

from scarc.learner.candidates.priors import REMARK_KEYS
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.error_text import Complaint, pieces, read_error
from scarc.learner.failures.scripts import runs_a_check
from scarc.learner.search.successes import Packed, Successes, pack
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.rules.views.shell.arguments import script_in
from scarc.secrets.scrub import scrub_call
from scarc.traces.outcome import interrupted

_RETRIES = 2
_LINES_OF_A_REFUSAL = 5
_USAGE = re.compile(r"(?i)\b(?:option|flag|unrecognized arguments|subcommand)\b|-c: line")


@dataclass(eq=False)
class Failure:
    """One call that failed in one way, however often."""

    packed: Packed
    shown: Call  # without its secrets: all that is written comes from this
    complaint: Complaint
    is_marked_bad: bool  # the user named it as a call that must not run
    times: int = 0
    runs: set[str] = field(default_factory=set)
    retries: list[Json] = field(default_factory=list)  # the arguments that worked next

    @property
    def was_redirected(self) -> bool:
        """The error named another program, and the same command then worked with that one."""
        tool, said = self.shown.tool, pieces(self.shown.error)
        before = str(script_in(tool, self.shown.args)).split()
        return any(
            after[1:] == before[1:] and after[0] != before[0] and after[0] in said
            for retry in self.retries
            if (after := str(script_in(tool, retry)).split())
        )


@dataclass
class Noise:
    """Failures of one tool and cause that were not the call's fault."""

    example: str
    times: int = 0
    runs: set[str] = field(default_factory=set)


class Evidence:
    def __init__(self, marked_bad: dict[str, set[str]] | None = None) -> None:
        self.marked_bad = marked_bad or {}  # by tool: calls whose success is no counter-evidence
        self.statuses: Counter[str] = Counter()
        self.successes: dict[str, Successes] = defaultdict(Successes)
        self.failures: dict[tuple[str, Packed, str, str], Failure] = {}
        self.noise: dict[tuple[str, Cause], Noise] = {}
        self._awaiting: dict[tuple[str, str], list[Failure]] = {}

    def read(self, calls: Iterable[Call]) -> None:
        statuses, successes, awaiting = self.statuses, self.successes, self._awaiting
        marked_bad = self.marked_bad
        for call in calls:
            statuses[call.status] += 1
            if call.status == "ok":
                if call.tool in marked_bad and _essence(call) in marked_bad[call.tool]:
                    continue
                successes[call.tool].add(pack(call))
                if awaiting and (call.run, call.tool) in awaiting:
                    self._follow(call)
            elif call.failed:
                self._add_failure(call, is_marked_bad=False)
        awaiting.clear()

    def mark_bad(self, calls: Iterable[Call]) -> None:
        """Calls that count as refused, whatever their result."""
        for call in calls:
            self.statuses["refused"] += 1
            self.marked_bad.setdefault(call.tool, set()).add(_essence(call))
            error = call.error if call.failed else ""
            self._add_failure(call._replace(status="refused", error=error), is_marked_bad=True)
        self._awaiting.clear()

    def close(self) -> "Evidence":
        for successes in self.successes.values():
            successes.close()
        return self

    def merge(self, later: "Evidence") -> None:
        self.statuses += later.statuses
        for tool, successes in later.successes.items():
            self.successes[tool].blocks += successes.blocks
        for key, failure in later.failures.items():
            if (known := self.failures.setdefault(key, failure)) is not failure:
                known.times += failure.times
                known.runs |= failure.runs
                known.retries = (known.retries + failure.retries)[:_RETRIES]
        for kind, noise in later.noise.items():
            if (seen := self.noise.setdefault(kind, noise)) is not noise:
                seen.times += noise.times
                seen.runs |= noise.runs

    def _add_failure(self, call: Call, *, is_marked_bad: bool) -> None:
        packed = pack(call)
        key = call.tool, packed, call.error, "marked_bad" if is_marked_bad else call.status
        tally: Failure | Noise | None = self.failures.get(key)
        if tally is None:
            cause = Cause.DENIED if is_marked_bad else _cause_of(call, packed)
            tally = self.noise.get((call.tool, cause))
        if tally is None:
            shown = scrub_call(call)
            complaint = _complaint(shown, packed)._replace(cause=cause)
            if cause.weight:
                tally = self.failures[key] = Failure(packed, shown, complaint, is_marked_bad)
            else:
                tally = self.noise[call.tool, cause] = Noise(complaint.text)
        tally.times += 1
        # With no runs on record, a retry is told by its arguments.
        tally.runs.add(call.run or str(crc32(packed.encode())))
        if isinstance(tally, Failure) and len(tally.retries) < _RETRIES:
            waiting = self._awaiting.setdefault((call.run, call.tool), [])
            waiting[:] = [*(one for one in waiting[-3:] if one is not tally), tally]

    def _follow(self, success: Call) -> None:
        key = success.run, success.tool
        for failure in self._awaiting[key]:
            failure.retries.append(success.args)
        self._awaiting[key] = [one for one in self._awaiting[key] if len(one.retries) < _RETRIES]
        if not self._awaiting[key]:
            del self._awaiting[key]


def _essence(call: Call) -> str:
    """The same for two calls that differ only in the order of keys, or in the model's remarks."""
    args = call.args
    if isinstance(args, dict):
        args = {key: value for key, value in args.items() if key not in REMARK_KEYS}
    return json.dumps(args, sort_keys=True, default=str)


def _complaint(call: Call, packed: Packed) -> Complaint:
    return read_error(call.error, packed, is_script=script_in(call.tool, call.args) is not None)


def _cause_of(call: Call, packed: Packed) -> Cause:
    if interrupted(call):
        return Cause.CANCELLED
    cause, text, _ = _complaint(call, packed)
    if call.status == "refused":
        return cause if cause in (Cause.INVALID, Cause.OVER_LIMIT) else Cause.DENIED
    script = script_in(call.tool, call.args)
    if script is None:
        is_about_the_call = cause not in (Cause.UNEXPLAINED, Cause.SILENT)
    else:
        # A refusal is brief. In a long report, "denied" is the code under test speaking.
        is_refusal = cause is Cause.DENIED and call.error.strip().count("\n") < _LINES_OF_A_REFUSAL
        is_about_the_call = is_refusal or cause is Cause.NO_PROGRAM or bool(_USAGE.search(text))
    if cause.weight and not is_about_the_call and runs_a_check(call.tool, script):
        return Cause.RED
    return cause
