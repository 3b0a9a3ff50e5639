"""Where traces come from: files, gzip, folders and standard input, whole or in parts."""

import codecs
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import IncrementalNewlineDecoder
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from scarc.errors import InputError
from scarc.traces.decoding import embedded_json
from scarc.traces.records import TooLarge

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_PACKING = 700  # gzip's own ceiling is 1,032; one line repeated packs about 350 to 1
PART_BYTES = 16 << 20
_ALWAYS_UNPACKED = 32 << 20
_CHUNK = 1 << 18
_GZIP = 16 + zlib.MAX_WBITS
_LOG_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".log", ".txt", ".out"})
_NEVER_TRACES = frozenset({".git", "node_modules", "__pycache__", ".venv"})


class Part(NamedTuple):
    """A file, or a range of its bytes that starts at a call. It can be sent to another process.

    `folder` is the folder that it was found in, where a file that is no trace is passed over.
    """

    path: Path
    folder: Path | None = None
    start: int = 0
    end: int | None = None

    @property
    def name(self) -> str:
        return "standard input" if self.is_stdin else str(self.path)

    @property
    def is_named_as_log(self) -> bool:
        return not _LOG_SUFFIXES.isdisjoint(self.path.suffixes)

    @property
    def is_stdin(self) -> bool:
        return str(self.path) == "-"


def trace_files(paths: Paths) -> list[Path]:
    return [part.path for part in whole_files(paths)]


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
    return list(parts.values())


def trace_parts(paths: Paths, size: int = PART_BYTES) -> list[Part]:
    """Pieces of work for `read_part`. A large file in the flat form gives several."""
    return [piece for part in whole_files(paths) for piece in _split(part, size)]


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
                stream.readline(_CHUNK)
            start = stream.tell()
            if _is_flat_call(stream.readline(_CHUNK)):
                starts.append(start)
            elif not offset:
                return [part]
    return [part._replace(start=a, end=b) for a, b in pairwise([*sorted(set(starts)), total])]


def _is_flat_call(line: bytes) -> bool:
    record = embedded_json(line.decode("utf-8-sig", errors="replace"))
    return isinstance(record, dict) and "tool" in record and "args" in record


def lines_before(part: Part) -> int:
    if not part.start:
        return 0
    with part.path.open("rb") as stream:
        return sum(chunk.count(b"\n") for chunk in _chunks(stream, part.start))


def opened(part: Part) -> AbstractContextManager[BinaryIO]:
    if part.is_stdin:
        return nullcontext(sys.stdin.buffer)
    stream = part.path.open("rb")
    if part.start:
        stream.seek(part.start)
    return stream


def text_chunks(stream: BinaryIO, size: int | None, skip: Callable[[str], None]) -> Iterator[str]:
    """Bytes that are not UTF-8 become surrogates, so that only their own line is lost."""
    chunks = _chunks(stream, size)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if head.startswith(b"\x1f\x8b"):
        chunks = _unpacked(chunks, skip)
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decode = IncrementalNewlineDecoder(utf8, translate=True).decode
    yield from filter(None, map(decode, chunks))
    yield decode(b"", final=True)


def _chunks(stream: BinaryIO, size: int | None) -> Iterator[bytes]:
    while size != 0 and (chunk := stream.read(_CHUNK if size is None else min(size, _CHUNK))):
        size = None if size is None else size - len(chunk)
        yield chunk


def _unpacked(chunks: Iterator[bytes], skip: Callable[[str], None]) -> Iterator[bytes]:
    """Unlike gzip.open, this counts both sides, and keeps all that precedes any damage."""
    member = zlib.decompressobj(_GZIP)
    packed = unpacked = 0
    try:
        for data in chunks:
            while data:
                if member.eof:
                    member = zlib.decompressobj(_GZIP)
                chunk = member.decompress(data, _CHUNK)
                rest = member.unused_data if member.eof else member.unconsumed_tail
                packed, unpacked = packed + len(data) - len(rest), unpacked + len(chunk)
                if unpacked > max(_ALWAYS_UNPACKED, MAX_PACKING * packed):
                    raise TooLarge(f"it unpacks past the limit of {MAX_PACKING} times its size")
                data = rest
                yield chunk
        yield member.flush()
    except zlib.error:
        skip("damaged gzip data")
    else:
        if not member.eof:
            skip("gzip data that is cut off")
