"""Appends a gate's calls to a file, in the flat form. Hooks import this, so it stays light."""

from __future__ import annotations

import fcntl
import json
import os
import stat
import sys
import time
from collections.abc import Callable
from functools import cache

from scarc.rules.arguments import plain_json, read_arguments
from scarc.rules.call import NO_RESULT, Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub
from scarc.traces.flat import flat_form, json_line, shortened

MAX_FILE_BYTES = 64 << 20
MAX_RECORD_CHARACTERS = 256 << 10
_SHORTEST_CUT = 1024
_LOCK_WAIT_SECONDS = 1.0


class Recorder:
    """Safe across threads and processes. A full FILE becomes FILE.1, in place of the last one."""

    def __init__(
        self,
        target: str | os.PathLike[str] | Callable[[dict[str, Json]], object],
        max_bytes: int = MAX_FILE_BYTES,
        *,
        results: bool = False,
    ) -> None:
        self._results = results
        self._target = target if callable(target) else os.path.realpath(os.path.expanduser(target))
        self._max_bytes = max_bytes
        self._warned = False

    def write(self, call: Call) -> None:
        """Never raises: a record that cannot be kept must not change a verdict."""
        try:
            record = record_of(call, self._results)
            if isinstance(self._target, str):
                self._append(self._target, json_line(record))
            else:
                self._target(record)
        except Exception as error:
            self._warn(error)

    def _append(self, path: str, line: bytes) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            file = _opened(path)
            try:
                if not stat.S_ISREG(os.fstat(file).st_mode):
                    os.write(file, line)
                    return
                locked = _lock(file, deadline)
                status = os.fstat(file)
                if not _still_named(path, status):
                    continue
                if locked and status.st_size and status.st_size + len(line) > self._max_bytes:
                    os.replace(path, path + ".1")
                    continue
                _write_whole(file, status.st_size, line, locked)
                return
            finally:
                os.close(file)

    def _warn(self, error: Exception) -> None:
        if self._warned:
            return
        self._warned = True
        try:
            print(f"scarc: a call was not recorded: {error!a}", file=sys.stderr)
        except (OSError, ValueError):
            return  # standard error may be on the same full disk


def record_of(call: Call, results: bool = False) -> dict[str, Json]:
    """The flat form: plain JSON, bounded in size, with a time and a run and without secrets."""
    args, whole = _bounded(_plain_arguments(call.args))
    context = _bounded(_plain_arguments(call.context))[0] if call.context else None
    kept = _kept_result(call.result) if results else []
    args, error, context, kept = scrub([args, shortened(str(call.error or "")), context, kept])
    record = flat_form(
        call._replace(
            tool=str(call.tool),
            args=args,
            error=error,
            context=context,
            run=str(call.run or _run_of(os.getpid())),
            id=None if call.id is None else str(call.id),
            time=call.time or _now(),
            result=kept[0] if kept else NO_RESULT,
        ),
        results,
    )
    if not whole:
        record["cut"] = True
    return record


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


def _now() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def _opened(path: str) -> int:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        return os.open(path, flags, 0o600)


def _lock(file: int, deadline: float) -> bool:
    """A suspended writer must not hang every agent; an append without the lock is still whole."""
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.0005)


def _still_named(path: str, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), status)
    except FileNotFoundError:
        return False


def _write_whole(file: int, size: int, line: bytes, locked: bool) -> None:
    if size and os.pread(file, 1, size - 1) != b"\n":
        line = b"\n" + line  # a writer died mid-line
    if os.write(file, line) < len(line):
        if locked:
            os.ftruncate(file, size)
        raise OSError("the disk is full")
