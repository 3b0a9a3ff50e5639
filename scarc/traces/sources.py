"""Where traces come from: files, folders and standard input, whole or in parts."""

import codecs
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BytesIO, IncrementalNewlineDecoder
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from scarc.errors import InputError
from scarc.traces.decoding import embedded_json
from scarc.traces.records import TooLarge
from scarc.traces.unpacking import CHUNK, unpacked

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

PART_BYTES = 16 << 20
_LOG_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".log", ".txt", ".out", ".eval"})
_NEVER_TRACES = frozenset({".git", "node_modules", "__pycache__", ".venv"})
# OpenHands keeps a file for each event of a conversation, and Strands one for each message.
_ONE_EVENT = re.compile(r"(?:event-|message_|(?<=events/))(\d{1,9})(?:-[\w-]+)?\.json$")
_NUMBERED = re.compile(r"\.(\d{1,9})(?:\.gz|\.zst)?$")
_SESSION_KEY = re.compile(r'"(?:sessionId|sessionID|session_id|session_meta|thread\.started)"')


class Part(NamedTuple):
    """A file, or a range of its bytes that starts at a call. It can be sent to another process.

    `folder` is the folder that it was found in, where a file that is no trace is passed over.
    `sequels` are the files that continue it, and `siblings` those that may repeat its calls.
    """

    path: Path
    folder: Path | None = None
    start: int = 0
    end: int | None = None
    sequels: tuple[Path, ...] = ()
    siblings: tuple["Part", ...] = ()

    @property
    def name(self) -> str:
        if self.is_stdin:
            return "standard input"
        return str(self.path.parent if self.sequels else self.path)

    @property
    def is_named_as_log(self) -> bool:
        return not _LOG_SUFFIXES.isdisjoint(self.path.suffixes)

    @property
    def is_stdin(self) -> bool:
        return str(self.path) == "-"


def trace_files(paths: Paths) -> list[Path]:
    return [path for part in whole_files(paths) for path in (part.path, *part.sequels)]


def whole_files(paths: Paths) -> list[Part]:
    """Each file once, those in folders in the order of their names."""
    parts: dict[str, Part] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if str(path) != "-" and not path.exists():
            raise InputError(f"cannot read {path}: No such file or directory")
        is_folder = str(path) != "-" and path.is_dir()
        found = [Part(file, path) for file in _files_in(path)] if is_folder else [Part(path)]
        if not found:
            raise InputError(f"{path} holds no traces: the folder is empty")
        for part in found:
            parts.setdefault(os.path.realpath(part.path), part)
    return [joined for log in _logs(parts.values()) for joined in _joined(log)]


def _logs(parts: Iterable[Part]) -> Iterable[list[Part]]:
    """The numbered files of each log, oldest first."""
    logs: dict[tuple[bool, str], list[tuple[float, Part]]] = {}
    for part in parts:
        path = str(part.path)
        if event := _ONE_EVENT.search(path):
            key, number = (True, str(part.path.parent)), float(event[1])
        elif full := _NUMBERED.search(path):
            key, number = (False, path[: full.start()]), float(full[1])
        else:
            key, number = (False, path), float("inf")
        logs.setdefault(key, []).append((number, part))
    return ([part for _, part in sorted(log, key=lambda pair: pair[0])] for log in logs.values())


def _joined(log: list[Part]) -> list[Part]:
    if not _ONE_EVENT.search(str(log[0].path)):
        return log
    return [log[0]._replace(sequels=tuple(part.path for part in log[1:]))]


def earlier_files(parts: list[Part]) -> list[Path]:
    """The full files of a record whose present one alone was named."""
    named = {part.path for part in parts}
    lone = [part.path for part in parts if not part.folder and not part.is_stdin]
    return [full for path in lone if (full := Path(f"{path}.1")) not in named and full.is_file()]


def trace_parts(paths: Paths, size: int = PART_BYTES) -> list[Part]:
    """Pieces of work for `read_part`. A large file in the flat form gives several.

    Hosts' sessions are one piece together, since one that was resumed repeats another.
    """
    pieces, sessions = [], []
    for part in whole_files(paths):
        if _is_session(part):
            sessions.append(part)
        else:
            pieces += _split(part, size)
    # Workers on a cluster start in other folders.
    siblings = tuple(part._replace(path=part.path.absolute()) for part in sessions[1:])
    return [*pieces, *(part._replace(siblings=siblings) for part in sessions[:1])]


def _is_session(part: Part) -> bool:
    if part.is_stdin or part.sequels or not part.path.is_file():
        return False
    try:
        with opened(part) as stream:
            head = "".join(islice(text_chunks(stream, None, lambda _: None), 1))
    except (OSError, TooLarge):
        return False  # reading it will say so
    return bool(_SESSION_KEY.search(head)) and not _is_flat_call(head.partition("\n")[0])


def _files_in(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = set(folders) - _NEVER_TRACES
        files += [Path(parent, name) for name in names]
    return sorted(filter(Path.is_file, files))


def _split(part: Part, size: int) -> list[Part]:
    if part.is_stdin or not part.path.is_file() or (total := part.path.stat().st_size) <= size:
        return [part]
    starts = []
    with part.path.open("rb") as stream:
        for offset in range(0, total, size):
            stream.seek(offset)
            if offset:
                stream.readline(CHUNK)
            start = stream.tell()
            if _is_flat_call(stream.readline(CHUNK).decode("utf-8-sig", errors="replace")):
                starts.append(start)
            elif not offset:
                return [part]
    return [part._replace(start=a, end=b) for a, b in pairwise([*sorted(set(starts)), total])]


def _is_flat_call(line: str) -> bool:
    record = embedded_json(line)
    return isinstance(record, dict) and "tool" in record and "args" in record


def lines_before(part: Part) -> int:
    if not part.start:
        return 0
    with part.path.open("rb") as stream:
        return sum(chunk.count(b"\n") for chunk in _chunks(stream, part.start))


def opened(part: Part) -> AbstractContextManager[BinaryIO]:
    if part.is_stdin:
        return nullcontext(sys.stdin.buffer)
    if part.sequels:
        return BytesIO(b"\n".join(path.read_bytes() for path in (part.path, *part.sequels)))
    stream = part.path.open("rb")
    if part.start:
        stream.seek(part.start)
    return stream


def text_chunks(stream: BinaryIO, size: int | None, skip: Callable[[str], None]) -> Iterator[str]:
    """Bytes that are not UTF-8 become surrogates, so that only their own line is lost."""
    chunks = unpacked(stream, _chunks(stream, size), skip)
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decode = IncrementalNewlineDecoder(utf8, translate=True).decode
    yield from filter(None, map(decode, chunks))
    yield decode(b"", final=True)


def _chunks(stream: BinaryIO, size: int | None) -> Iterator[bytes]:
    while size != 0 and (chunk := stream.read(CHUNK if size is None else min(size, CHUNK))):
        size = None if size is None else size - len(chunk)
        yield chunk
