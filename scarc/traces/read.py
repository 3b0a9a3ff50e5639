"""Reads traces in any known format into a stream of calls."""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

from scarc.errors import InputError
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.decoding import BadRecord, moment_of
from scarc.traces.formats import HOSTS, READERS, claude_code, cursor, flat, mcp, openai_chat
from scarc.traces.log import Log
from scarc.traces.order import in_order_begun
from scarc.traces.records import NOT_JSON, NOT_UTF8, Records, TooLarge
from scarc.traces.report import ReadReport
from scarc.traces.sessions import Repeats, with_subagents
from scarc.traces.sources import (
    Part,
    Paths,
    earlier_files,
    lines_before,
    opened,
    text_chunks,
    trace_files,
    trace_parts,
    whole_files,
)
from scarc.traces.unknown import seems_to_hold_a_call

__all__ = [
    "Part",
    "ReadReport",
    "read_bytes",
    "read_part",
    "read_traces",
    "trace_files",
    "trace_parts",
]

# Sees each record, and names the format of anything besides calls that it took from it.
OtherContent: TypeAlias = Callable[[Json], str | None]

MAX_LINES_BEFORE_A_TRACE = 100_000
_UNKNOWN = "not a call or a result"


class _NoTrace(InputError):
    """An error for a file that was named; in a folder, the file is passed over."""


class _Empty(_NoTrace):
    """Passed over even if it was named, as by a pattern over runs of which one made no call."""


def read_traces(
    paths: Paths, report: ReadReport | None = None, *, also: OtherContent | None = None
) -> Iterator[Call]:
    """The calls in files (plain or packed), folders or `-`. Raises InputError while iterating."""
    report = ReadReport() if report is None else report
    parts = whole_files(paths)
    report.unnamed += earlier_files(parts)
    yield from _read_together(parts, report, also)
    report.require_traces()


def read_part(part: Part, report: ReadReport, also: OtherContent | None = None) -> Iterator[Call]:
    """For workers: `add` their reports together in order, then call `require_traces`."""
    return _read_together([part, *part.siblings], report, also)


def _read_together(
    parts: list[Part], report: ReadReport, also: OtherContent | None
) -> Iterator[Call]:
    repeats = Repeats() if len(parts) > 1 else None
    return with_subagents(parts, lambda part: _read_file(part, report, also, repeats))


def _read_file(
    part: Part, report: ReadReport, also: OtherContent | None, repeats: Repeats | None
) -> Iterator[Call]:
    if repeats:
        repeats.next_file()
    if part.folder:
        report.folders.setdefault(part.folder, False)
    try:
        with opened(part) as stream:
            yield from _Reading(stream, part, also).calls(report, repeats)
    except OSError as error:
        raise InputError(f"cannot read {part.name}: {error.strerror or error}") from None
    except _NoTrace as error:
        if not (part.folder or isinstance(error, _Empty)):
            raise InputError(str(error)) from None
        # The first is shown, and one with a log's name is the likeliest to be missed.
        report.strays.insert(0 if part.is_named_as_log else len(report.strays), str(error))
    else:
        if part.folder:
            report.folders[part.folder] = True


def read_bytes(data: bytes, report: ReadReport) -> Iterator[Call]:
    """A trace that is already in memory."""
    return _Reading(BytesIO(data), Part(Path("-")), None).calls(report)


class _Reading:
    def __init__(self, stream: BinaryIO, part: Part, also: OtherContent | None) -> None:
        self._also = also
        self._part = part
        self._log = Log("-" if part.is_stdin else part.name, READERS, self._skip)
        self._records = Records(self._checked_text(stream), self._skip)
        self._skipped: dict[str, list[int]] = {}  # for each cause, the first line and the count
        self._damage = ""
        self._has_objects = self._has_calls = False
        self._unknown_call = 0  # the first line that seems to have a call, while none has been read
        self._first_unknown = 0  # the line of the first of the log's `unknown_calls`

    def calls(self, report: ReadReport, repeats: Repeats | None = None) -> Iterator[Call]:
        statuses = report.statuses
        try:
            for call in in_order_begun(self._calls()):
                if repeats and not HOSTS.isdisjoint(self._log.formats) and repeats.is_repeat(call):
                    continue
                statuses[call.status] += 1
                if type(call.args) is str:
                    report.unreadable_arguments += 1
                if call.time and not (call.time[4:5] == "-" or moment_of(call.time)):
                    report.unreadable_times += 1
                yield call
        except TooLarge as limit:
            raise InputError(f"cannot read {self._part.name}: {limit}") from None
        if self._unknown_call and not self._has_calls:
            raise self._unknown_shape()
        if not self._log.formats:
            raise self._no_trace()
        self._add_to(report)

    def _calls(self) -> Iterator[Call]:
        log, queue, run = self._log, self._log.ledger.queue, self._log.ledger.source
        is_flat = False
        for record in self._records:
            try:
                # Most large logs are a gate's own records, which need no pairing.
                if not queue and (call := flat.finished_call(record, run)):
                    if not is_flat:
                        log.formats.add(flat.FLAT)
                        self._has_calls = is_flat = True
                    yield call
                    continue
                self._enter(record)
            except BadRecord as problem:
                self._skip(str(problem))
            except RecursionError:
                self._skip("nested too deeply")
            yield from log.ready()
        yield from log.ready(everything=True)

    def _enter(self, record: Json) -> None:
        other = self._also(record) if self._also else None
        if other:
            self._log.formats.add(other)
        if not self._log.read(record) and not other and isinstance(record, dict):
            self._skip(_UNKNOWN)
        if self._log.unknown_calls and not self._first_unknown:
            self._first_unknown = self._records.line
        if not self._has_calls:
            self._look_for_calls(record)

    def _look_for_calls(self, record: Json) -> None:
        log = self._log
        self._has_objects |= isinstance(record, dict)
        self._has_calls = bool(log.ledger.asked or log.ledger.queue or log.spans.has_calls)
        if not (self._has_calls or self._unknown_call) and seems_to_hold_a_call(record):
            self._unknown_call = self._records.line

    def _unknown_shape(self) -> InputError:
        """An error even in a folder: a job that learns nothing must not pass for one that did."""
        causes = [why for line, _, why in self._losses() if line == self._unknown_call]
        cause = next((f" ({why})" for why in causes if why != _UNKNOWN), "")
        return InputError(
            f"{self._part.name}:{self._unknown_call} seems to hold tool calls, in no format that "
            f"scarc reads{cause}; convert the file to the flat form, or leave it out"
        )

    def _checked_text(self, stream: BinaryIO) -> Iterator[str]:
        part = self._part
        size = None if part.end is None else part.end - part.start
        chunks = text_chunks(stream, size, self._note_damage)
        head = next(chunks, "")
        if head.startswith(("\udcff\udcfe", "\udcfe\udcff")):
            raise _NoTrace(f"{part.name} is not UTF-8 text; save it as UTF-8")
        if "\0" in head[:1024]:
            raise _NoTrace(f"{part.name} is not a trace: it is binary, not UTF-8 text")
        # A manual or a program in the folder may quote a call that was never made.
        if part.folder and not part.is_named_as_log and not head.lstrip().startswith(("{", "[")):
            raise _NoTrace(f"{part.name} is not a trace")
        yield from chain([head], chunks)

    def _note_damage(self, why: str) -> None:
        self._damage = why

    def _skip(self, why: str) -> None:
        self._log.ledger.give_up(flat.NEXT_RESULT)  # the lost line may have been its result
        skipped = self._skipped.setdefault(why, [self._records.line, 0])
        skipped[1] += 1
        if skipped[1] > MAX_LINES_BEFORE_A_TRACE and not self._log.formats:
            raise self._unknown_shape() if self._unknown_call else self._no_trace()

    def _losses(self) -> list[tuple[int, int, str]]:
        """As they were met. Other formats log much besides calls, and MCP logs have banners."""
        formats = self._log.formats
        harmless = {_UNKNOWN} if formats - {flat.FLAT, flat.PUBLISHED} else set()
        harmless |= {NOT_JSON} if mcp.NAME in formats else set()
        losses = [(line, n, why) for why, (line, n) in self._skipped.items() if why not in harmless]
        if self._damage:
            cut = [loss for loss in losses if loss[2].startswith("cut off")]
            losses = [loss for loss in losses if loss not in cut]
            losses.append((self._records.line, 1, self._damage))
        return losses

    def _no_trace(self) -> _NoTrace:
        name, losses = self._part.name, self._losses()
        if not losses:
            return _Empty(
                f"{name} holds no tool calls" if self._has_objects else f"{name} is empty"
            )
        line, _, why = losses[0]
        if why == NOT_UTF8:
            return _NoTrace(f"{name} is not UTF-8 text; save it as UTF-8")
        if why == _UNKNOWN:
            return _NoTrace(f"{name} is not a trace: its JSON is in no format that scarc reads")
        return _NoTrace(f"{name} is not a trace: line {line:,}: {why}")

    def _add_to(self, report: ReadReport) -> None:
        if not self._part.start:
            report.files += 1
            formats = self._log.formats
            if cursor.NAME in formats:
                formats.discard(claude_code.NAME)
            report.formats.update(formats - {openai_chat.MESSAGES} or formats)
        report.without_arguments += self._log.spans.without_arguments
        losses = self._losses()
        # Where every line that is no call is reported as skipped, these are among them.
        if self._log.unknown_calls and all(why != _UNKNOWN for _, _, why in losses):
            report.unknown_calls += self._log.unknown_calls
            report.first_unknown = report.first_unknown or self._place(self._first_unknown)
        report.skipped += sum(count for _, count, _ in losses)
        if losses and not report.first_skipped:
            line, _, why = losses[0]
            report.first_skipped = f"{self._place(line)}: {why}"

    def _place(self, line: int) -> str:
        return f"{self._part.name}:{line + lines_before(self._part)}"
