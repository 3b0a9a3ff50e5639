"""Appends a gate's calls to a file, in the flat form. Hooks import this, so it stays light."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable
from functools import cache, lru_cache

from scarc.rules.arguments import NUMBERS_AND_NULL, plain_json, read_arguments
from scarc.rules.call import NO_RESULT, Call
from scarc.rules.limits import MAX_DEPTH, LimitExceeded
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub
from scarc.traces.flat import flat_form, json_line, shortened
from scarc.traces.record_file import RecordFile

MAX_FILE_BYTES = 64 << 20
MAX_RECORD_CHARACTERS = 256 << 10
_SHORTEST_CUT = 1024


class Recorder:
    """Safe across threads and processes. Results are private, so they are kept only on request."""

    def __init__(
        self,
        target: str | os.PathLike[str] | Callable[[dict[str, Json]], object],
        max_bytes: int = MAX_FILE_BYTES,
        *,
        results: bool = False,
    ) -> None:
        self._results = results
        self._target = (
            target
            if callable(target)
            else RecordFile(os.path.realpath(os.path.expanduser(target)), max_bytes)
        )
        self._warned = False

    def write(self, call: Call) -> None:
        """Never raises: a record that cannot be kept must not change a verdict."""
        try:
            record = record_of(call, self._results)
            if isinstance(self._target, RecordFile):
                self._target.append(json_line(record))
            else:
                # Its own copy, since it may keep or change the record.
                self._target({key: plain_json(part) for key, part in record.items()})
        except Exception as error:
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        if self._warned:
            return
        self._warned = True
        try:
            print(f"scarc: a call was not recorded: {error!a}", file=sys.stderr)
        except (OSError, ValueError):
            return  # standard error may be on the same full disk


def record_of(call: Call, results: bool = False) -> dict[str, Json]:
    """The flat form: plain JSON, bounded in size, with a time and a run and without secrets.

    It may share parts with the call's own arguments.
    """
    args, whole = _recordable(call.args)
    record = flat_form(call)
    record["tool"], record["args"] = str(call.tool), args
    if call.error:
        record["error"] = shortened(str(call.error))
    if call.context:
        record["context"] = _recordable(call.context)[0]
    if results and (kept := _kept_result(call.result)):
        record["result"] = kept[0]
    record["run"] = str(call.run or _run_of(os.getpid()))
    if call.id:
        record["id"] = str(call.id)
    record["time"] = call.time or timestamp()
    if not whole:
        record["cut"] = True
    return without_secrets(record)


def without_secrets(record: dict[str, Json]) -> dict[str, Json]:
    """A record in the flat form. A secret found in one member is taken out of the others too."""
    keys = [key for key in ("args", "error", "context", "result") if key in record]
    parts = [record[key] for key in keys]
    scrubbed = scrub(parts)
    return record if scrubbed is parts else record | dict(zip(keys, scrubbed, strict=True))


def _recordable(args: Json) -> tuple[Json, bool]:
    """Plain and bounded, and whether that is all of it."""
    if type(args) is dict and _is_small_and_plain(args):
        return args, True
    return _bounded(_plain_arguments(args))


def _is_small_and_plain(args: dict[str, Json]) -> bool:
    """Nearly all arguments are, and one pass finds it out."""
    containers: list[Json] = [args]
    size = 0
    for container in containers:
        size += 8 * len(container)
        # Few containers cannot be deep, or hold one another.
        if size > MAX_RECORD_CHARACTERS or len(containers) > MAX_DEPTH:
            return False
        if type(container) is dict:
            try:
                size += len("".join(container))
            except TypeError:
                return False
            container = container.values()
        for part in container:
            kind = type(part)
            if kind is str:
                size += len(part)
            elif kind is dict or kind is list:
                containers.append(part)
            elif kind not in NUMBERS_AND_NULL:
                return False
    return size <= MAX_RECORD_CHARACTERS


def _kept_result(result: Json) -> list[Json]:
    """The result or nothing. A part of one would mislead the rules that read it in a replay."""
    try:
        kept = [] if result is NO_RESULT else [plain_json(result)]
    except LimitExceeded:
        return []
    return kept if _size(kept) <= MAX_RECORD_CHARACTERS else []


def _plain_arguments(args: Json) -> Json:
    try:
        read = read_arguments(args)
        plain = plain_json(read if isinstance(read, dict) else args)
        return plain if isinstance(plain, dict | str) else json.dumps(plain, default=str)
    except LimitExceeded as limit:
        return f"not recorded: {limit}"


def _bounded(args: Json) -> tuple[Json, bool]:
    """Cuts the longest texts and lists first, so that the short arguments beside them survive."""
    limit, whole = MAX_RECORD_CHARACTERS, True
    while _size(args) > MAX_RECORD_CHARACTERS:
        limit, whole = limit // 4, False
        if limit < _SHORTEST_CUT:
            return "not recorded: the arguments are too large", False
        args = _cut(args, limit)
    return args, whole


def _size(value: Json) -> int:
    if isinstance(value, str):
        return len(value) + 2
    if isinstance(value, dict):
        return sum(map(len, value)) + sum(map(_size, value.values())) + 2
    return sum(map(_size, value)) + 2 if isinstance(value, list) else 8


def _cut(value: Json, limit: int) -> Json:
    if isinstance(value, str):
        return shortened(value, limit)
    if isinstance(value, dict):
        return {key: _cut(part, limit) for key, part in value.items()}
    if isinstance(value, list):
        return [_cut(part, limit) for part in value[: limit // 16]]
    return value


@cache
def _run_of(process: int) -> str:
    """Keyed by the process id, so that a forked child is a run of its own."""
    return f"{process}-{os.urandom(4).hex()}"


def timestamp() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_second(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
