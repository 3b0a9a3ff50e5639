"""The bytes inside gzip, zstd and Inspect's zip files, up to any damage and within a limit."""

import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain
from typing import BinaryIO

from scarc.traces.records import TooLarge

MAX_PACKING = 700  # gzip's own ceiling is 1,032; one line repeated packs about 350 to 1
CHUNK = 1 << 18
_ALWAYS_UNPACKED = 32 << 20
_GZIP = 16 + zlib.MAX_WBITS


def unpacked(
    stream: BinaryIO, chunks: Iterator[bytes], damaged: Callable[[str], None]
) -> Iterator[bytes]:
    """`chunks` are read from `stream`. Those of a file that is not packed come as they are."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    packed = size = 0

    def counted() -> Iterator[bytes]:
        nonlocal packed
        for chunk in chunks:
            packed += len(chunk)
            yield chunk

    if head.startswith(b"\x1f\x8b"):
        contents = _gzip(counted(), damaged)
    elif head.startswith(b"\x28\xb5\x2f\xfd"):
        contents = _zstd(counted(), damaged)
    elif head.startswith(b"PK\x03\x04"):
        archive = stream if stream.seekable() else BytesIO(b"".join(chunks))
        packed = archive.seek(0, 2)
        contents = _eval_log(archive, head, damaged)
    else:
        yield from chunks
        return
    for chunk in contents:
        size += len(chunk)
        if size > max(_ALWAYS_UNPACKED, MAX_PACKING * packed):
            raise TooLarge(f"it unpacks past the limit of {MAX_PACKING} times its size")
        yield chunk


def _gzip(chunks: Iterator[bytes], damaged: Callable[[str], None]) -> Iterator[bytes]:
    member = zlib.decompressobj(_GZIP)
    try:
        for data in chunks:
            while data:
                if member.eof:
                    member = zlib.decompressobj(_GZIP)
                yield member.decompress(data, CHUNK)
                data = member.unused_data if member.eof else member.unconsumed_tail
        yield member.flush()
    except zlib.error:
        damaged("damaged gzip data")
    else:
        if not member.eof:
            damaged("gzip data that is cut off")


def _zstd(chunks: Iterator[bytes], damaged: Callable[[str], None]) -> Iterator[bytes]:
    from scarc.traces.zstandard import zstd

    frame = zstd.ZstdDecompressor()
    try:
        for data in chunks:
            while data or not (frame.needs_input or frame.eof):
                if frame.eof:
                    frame = zstd.ZstdDecompressor()
                yield frame.decompress(data, CHUNK)
                data = frame.unused_data
    except zstd.ZstdError:
        damaged("damaged zstd data")
    else:
        if not frame.eof:
            damaged("zstd data that is cut off")


def _eval_log(archive: BinaryIO, head: bytes, damaged: Callable[[str], None]) -> Iterator[bytes]:
    """Its header and samples, one after another. Any other zip is left as the binary that it is."""
    from scarc.traces.zstandard import zipfile, zstd

    try:
        with zipfile.ZipFile(archive) as log:
            names = dict.fromkeys(log.namelist())  # a sample that was retried is there twice
            headers = [name for name in ("header.json", "_journal/start.json") if name in names]
            if not headers:
                yield head
                return
            for name in [headers[0], *(name for name in names if name.startswith("samples/"))]:
                with log.open(name) as member:
                    yield from iter(lambda: member.read(CHUNK), b"")
                yield b"\n"
    except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, RuntimeError, ValueError):
        damaged("damaged zip data")
