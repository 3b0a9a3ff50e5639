"""Splits a stream of text into JSON objects, however they are laid out, in bounded memory.

A line each, indented, run together, in one array of any size, or behind a logger's prefix.
"""

import json
import re
from collections.abc import Callable, Iterator

import msgspec

from scarc.rules.values import Json

MAX_RECORD_CHARACTERS = 128 << 20
NOT_JSON = "not JSON"
NOT_UTF8 = "not UTF-8 text"

_WINDOW = 1 << 12
_LONGEST_LINE_AT_ONCE = 1 << 22
_SEPARATORS = re.compile(r"[\s,\ufeff\x1e\x00]*+")
_ARRAY_START = re.compile(r"\[\s*+(?:[\[\]{]|\Z)")
_INDENTED = re.compile(r"[^\n]*+\n[ \t]")
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_decode_line = msgspec.json.Decoder().decode
# Slower, but it finds a value's end, and takes NaN, lone surrogates and raw newlines in strings.
_decode_start = json.JSONDecoder(strict=False).raw_decode


class TooLarge(Exception):
    """The input is past a limit, which the message names."""


class Records:
    """Yields objects and arrays; an empty list marks the start of an array that is streamed.

    `line` is where the latest began. `skip` is told why a line could not be read.
    """

    def __init__(self, chunks: Iterator[str], skip: Callable[[str], None]) -> None:
        self.line = 1
        self._chunks = chunks
        self._skip = skip
        self._text = ""
        self._at = 0
        self._open_arrays = 0
        self._window = _WINDOW

    def __iter__(self) -> Iterator[Json]:
        while True:
            yield from self._whole_lines()
            if not self._pass_separators():
                break
            yield from self._one_value()
        if self._open_arrays:
            self._skip("cut off before the end of its array")

    def _whole_lines(self) -> Iterator[Json]:
        """The fast path, for as long as each line is one value."""
        text, at = self._text, self._at
        if text.startswith("\n", at):
            at += 1
            self.line += 1
        elif at and text[at - 1] != "\n":
            return
        while (end := text.find("\n", at, at + _LONGEST_LINE_AT_ONCE)) > 0:
            try:
                value = _decode_line(text[at:end])
            except (ValueError, RecursionError):
                break
            if type(value) is not dict:
                break
            yield value
            at = end + 1
            self.line += 1
        self._at = at

    def _one_value(self) -> Iterator[Json]:
        start = self._text[self._at]
        if start == "]" and self._open_arrays:
            self._open_arrays -= 1
            self._at += 1
        elif start == "[" and _ARRAY_START.match(self._ahead(_WINDOW)):
            self._open_arrays += 1
            self._at += 1
            if self._open_arrays > _WINDOW:
                raise TooLarge(f"it nests arrays past the limit of {_WINDOW:,} levels")
            yield []
        elif start == "{":
            yield from self._object()
        else:
            yield from self._prose()

    def _object(self) -> Iterator[Json]:
        size = self._window
        while True:
            text = self._ahead(size)
            if len(text) == size > _LONGEST_LINE_AT_ONCE and _is_unfinished(text):
                del text
                size = self._larger(size)
                continue
            try:
                value, end = _decode_start(text)
                break
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos > len(text) - 16
                if len(text) < size or not unfinished:
                    is_cut = unfinished and not text.rstrip().endswith(("}", "]"))
                    if is_cut:
                        return self._drop_line("cut off")
                    # After a line that is cut short, it is the next one that seems at fault.
                    return self._drop_line(
                        "broken JSON", error.lineno - 1 if _INDENTED.match(text) else 0
                    )
            except RecursionError:
                return self._drop_line("nested too deeply")
            except ValueError:
                return self._drop_line("a number has too many digits")
            size = self._larger(size)
        self._window = max(_WINDOW, min(2 * end, _LONGEST_LINE_AT_ONCE))
        if not text.isascii() and _UNDECODABLE.search(text, 0, end):
            self._skip(NOT_UTF8)
        else:
            yield value
        self._advance(end)

    def _prose(self) -> Iterator[Json]:
        line = self._rest_of_line()
        start = line.find('{"')
        try:
            value, end = _decode_start(line, start) if start >= 0 else (None, 0)
        except (ValueError, RecursionError):
            value, end = None, 0
        # What follows tells a logged object from the inside of one whose start is missing.
        if value is None or line.startswith((",", "]", "}"), end) or _UNDECODABLE.search(line):
            self._skip(NOT_JSON if start < 0 else "broken JSON")
        else:
            yield value
        self._advance(len(line))

    def _drop_line(self, why: str, lines_down: int = 0) -> None:
        """`lines_down` leads from it to the line that is reported."""
        self.line += lines_down
        self._skip(why)
        self.line -= lines_down
        self._advance(len(self._rest_of_line()))
        if not self._ahead(2).strip():
            self._open_arrays *= bool(self._ahead(_WINDOW).strip())  # one cut is reported once

    def _rest_of_line(self) -> str:
        size = 256
        while "\n" not in (text := self._ahead(size)) and len(text) == size:
            size = self._larger(size)
        return text.partition("\n")[0]

    def _pass_separators(self) -> bool:
        while self._ahead(1):
            match = _SEPARATORS.match(self._text, self._at)
            self._advance(match.end() - self._at if match else 0)
            if self._at < len(self._text):
                return True
        return False

    def _advance(self, count: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + count)
        self._at += count

    def _ahead(self, size: int) -> str:
        """The next `size` characters; fewer only at the end of the input."""
        held = len(self._text) - self._at
        if held < size:
            pieces = []
            while held < size and (chunk := next(self._chunks, None)) is not None:
                pieces.append(chunk)
                held += len(chunk)
            if pieces:
                self._text, self._at = "".join([self._text[self._at :], *pieces]), 0
                pieces.clear()
        return self._text[self._at : self._at + size]

    def _larger(self, size: int) -> int:
        if size >= MAX_RECORD_CHARACTERS:
            limit = MAX_RECORD_CHARACTERS >> 20
            raise TooLarge(
                f"the record on line {self.line:,} is past the limit of {limit} MiB; "
                "split it into lines, or into the elements of one array"
            )
        return min(size * 4, MAX_RECORD_CHARACTERS)


def _is_unfinished(text: str) -> bool:
    """Builds nothing, so that a record past the limit never takes more memory than its text."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        return "truncated" in str(error)
    return False
