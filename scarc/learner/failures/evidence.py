"""One pass over calls, keeping what learning needs. Pieces of a log merge into the whole."""

import json
import pickle
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.error_text import Complaint, read_error
from scarc.rules.call import NO_RESULT, Call
from scarc.rules.values import Json

SAMPLE_SIZE = 2000  # of a tool's successes, for the search
_RETRIES = 3
_BLOCK_CHARACTERS = 1 << 19
_LONGEST_TEXT_RESULT = 200
_UNPLACED = -1
_TOOL, _RUN = 1, 5  # in a stored row


class Block(NamedTuple):
    """Calls in their order, compressed. `start` is the place of the first in the whole log."""

    start: int
    runs: frozenset[str]
    data: bytes


@dataclass(eq=False)
class Failure:
    """One call that failed in one way in one run, however often."""

    call: Call
    at: int  # its place in the log
    complaint: Complaint
    is_marked_bad: bool = False
    times: int = 1
    retries: list[Json] = field(default_factory=list)  # the arguments that worked next

    @property
    def run(self) -> str:
        """With no runs on record, a retry is told by its arguments."""
        return self.call.run or repr(self.call.args)


class Evidence:
    def __init__(self, marked_bad: dict[str, set[str]] | None = None) -> None:
        self.marked_bad = marked_bad or {}  # by tool: calls whose success is no counter-evidence
        self.statuses: Counter[str] = Counter()
        self.successes: Counter[str] = Counter()  # by tool
        # By tool, the successes with the lowest hashes, which no sharing out of the work changes.
        self.samples: dict[str, dict[int, tuple[int, Call]]] = defaultdict(dict)
        self.failures: dict[tuple[str, ...], Failure] = {}
        self.blocks: list[Block] = []
        self._length = 0
        self._highest: dict[str, int] = {}

    def mark_bad(self, calls: Iterable[Call]) -> None:
        """Calls that count as refused, whatever their result. It comes before `read`."""
        for call in calls:
            self.statuses["refused"] += 1
            self.marked_bad.setdefault(call.tool, set()).add(_essence(call))
            call = call._replace(status="refused", error=call.error if call.failed else "", by="")
            failure = Failure(call, _UNPLACED, read_error(call), is_marked_bad=True)
            self.failures.setdefault((call.tool, _essence(call), call.run), failure)

    def read(self, calls: Iterable[Call]) -> None:
        awaiting: dict[tuple[str, str], list[Failure]] = {}
        rows: list[tuple[Json, ...]] = []
        size = 0
        for call in calls:
            tool, args, status, error, run, context = call[:6]
            self.statuses[status] += 1
            text, at = repr((args, context, run)), self._length + len(rows)
            if is_success := status == "ok":
                if tool in self.marked_bad and _essence(call) in self.marked_bad[tool]:
                    is_success = False
                    self._place(call, at)
                else:
                    self._add_success(call, at, text)
                    if (run, tool) in awaiting:
                        _follow(awaiting, call)
            elif call.failed:
                failure = self._add_failure(call, at, text)
                waiting = awaiting.setdefault((run, tool), [])
                waiting[:] = [*(one for one in waiting[-3:] if one is not failure), failure]
            rows.append(
                (is_success, tool, args, status, error, run, context, call.time, _kept(call.result))
            )
            size += len(text)
            if size > _BLOCK_CHARACTERS:
                self._store(rows)
                rows, size = [], 0
        self._store(rows)

    def merge(self, later: "Evidence") -> None:
        shift = self._length
        self._length += later._length
        self.statuses += later.statuses
        self.successes += later.successes
        self.blocks += [block._replace(start=block.start + shift) for block in later.blocks]
        for tool, sample in later.samples.items():
            shifted = {key: (at + shift, call) for key, (at, call) in sample.items()}
            self.samples[tool] = shifted | self.samples[tool]
            self._thin(tool)
        for key, failure in later.failures.items():
            failure.at += shift
            if (known := self.failures.setdefault(key, failure)) is failure:
                continue
            if known.at == _UNPLACED:
                known.at = failure.at
            else:
                known.times += failure.times

    def sample(self, tool: str) -> dict[int, Call]:
        """Some of a tool's successes, by their places."""
        self._thin(tool)
        return dict(sorted(self.samples[tool].values()))

    def _add_success(self, call: Call, at: int, text: str) -> None:
        self.successes[call.tool] += 1
        key = zlib.crc32(text.encode(errors="replace"))
        if key <= self._highest.get(call.tool, key):
            sample = self.samples[call.tool]
            sample.setdefault(key, (at, call._replace(result=NO_RESULT)))
            if len(sample) > 2 * SAMPLE_SIZE:
                self._thin(call.tool)

    def _thin(self, tool: str) -> None:
        sample = self.samples[tool]
        if len(sample) > SAMPLE_SIZE:
            kept = sorted(sample)[:SAMPLE_SIZE]
            self.samples[tool] = {key: sample[key] for key in kept}
            self._highest[tool] = kept[-1]

    def _add_failure(self, call: Call, at: int, text: str) -> Failure:
        key = call.tool, text, call.error, call.status, call.by
        if failure := self.failures.get(key):
            failure.times += 1
        else:
            call = call._replace(result=NO_RESULT)
            failure = self.failures[key] = Failure(call, at, read_error(call))
        return failure

    def _place(self, call: Call, at: int) -> None:
        """A bad call that is in the log has a past, which may explain it."""
        call = call._replace(status="refused", result=NO_RESULT)
        key = call.tool, _essence(call), call.run
        if key not in self.failures:
            self.failures[key] = Failure(call, at, read_error(call), is_marked_bad=True, times=0)
        elif self.failures[key].at == _UNPLACED:
            self.failures[key].at = at

    def _store(self, rows: list[tuple[Json, ...]]) -> None:
        if rows:
            runs = frozenset(row[_RUN] for row in rows)
            self.blocks.append(Block(self._length, runs, zlib.compress(pickle.dumps(rows), 1)))
            self._length += len(rows)


def calls_in(
    blocks: Iterable[Block],
    *,
    runs: Collection[str] | None = None,
    tools: Collection[str] | None = None,
) -> Iterator[tuple[int, Call, bool]]:
    """Each call of these runs and tools, with its place and whether rules must allow it."""
    for start, own_runs, data in blocks:
        if runs is not None and not any(run in runs for run in own_runs):
            continue
        for at, row in enumerate(pickle.loads(zlib.decompress(data)), start):
            if (runs is not None and row[_RUN] not in runs) or (tools and row[_TOOL] not in tools):
                continue
            is_success, tool, args, status, error, run, context, time, result = row
            call = Call(tool, args, status, error, run, context, time, (), None, None, result)
            yield at, call, is_success


def _follow(awaiting: dict[tuple[str, str], list[Failure]], success: Call) -> None:
    key = success.run, success.tool
    for failure in awaiting[key]:
        failure.retries.append(success.args)
    awaiting[key] = [one for one in awaiting[key] if len(one.retries) < _RETRIES]
    if not awaiting[key]:
        del awaiting[key]


def _kept(result: Json) -> Json:
    """No learned rule reads a long plain text, such as a file."""
    is_long = type(result) is str and len(result) > _LONGEST_TEXT_RESULT
    return result[:_LONGEST_TEXT_RESULT] if is_long and result.lstrip()[:1] not in "{[" else result


def _essence(call: Call) -> str:
    """The same for two calls that differ only in the order of keys, or in the model's remarks."""
    args = call.args
    if isinstance(args, dict):
        args = {key: value for key, value in args.items() if key not in WORDS["remark_keys"]}
    return json.dumps(args, sort_keys=True, default=str)
