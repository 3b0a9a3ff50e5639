"""A text, with offsets turned into the protocol's positions and back.

pygls's own document splits all of the text at every edit, and splits it at U+2028 too.
"""

import re
from collections.abc import Iterable

from lsprotocol import types

from ..features.file import Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_STRIDE = 4096
_OTHER_ENDINGS = re.compile(r"\r\n?")


class Text:
    """`value` has `\\n` for every line ending, which moves no position.

    There is no table of lines to keep up: each search starts from the line of the one before.
    """

    def __init__(self, text: str, encoding: str) -> None:
        self.value = _OTHER_ENDINGS.sub("\n", text) if "\r" in text else text
        self.line_ending = "\r\n" if "\r\n" in text else "\n"
        self._codec, self._unit = _CODECS[encoding]
        self._latest = 0, 0  # a line, and its offset

    def replace(self, where: types.Range, text: str) -> None:
        start, end = self.span(where)
        self.position(start)  # so that the line remembered is one that this leaves in its place
        if "\r\n" in text:
            self.line_ending = "\r\n"
        self.value = "".join([self.value[:start], _OTHER_ENDINGS.sub("\n", text), self.value[end:]])

    def span(self, where: types.Range) -> Span:
        start = self.offset(where.start)
        return Span(start, max(start, self.offset(where.end)))

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        start = self._line_start(position.line)
        end = self.value.find("\n", start)
        line = self.value[start : end if end >= 0 else None][: position.character]
        if not line.isascii():
            room = position.character
            for length, char in enumerate(line):
                if (room := room - self.width(char)) < 0:
                    return start + length
        return start + len(line)

    def position(self, offset: int) -> tuple[int, int]:
        line, known = self._latest
        start = self.value.rfind("\n", 0, offset) + 1
        line += self.value.count("\n", known, start) - self.value.count("\n", start, known)
        self._latest = line, start
        return line, self.width(self.value[start:offset])

    def range(self, span: tuple[int, int]) -> types.Range:
        return types.Range(*(types.Position(*self.position(offset)) for offset in span))

    def edits(self, edits: Iterable[tuple[int, int, str]]) -> list[types.TextEdit]:
        return [
            types.TextEdit(self.range((start, end)), text.replace("\n", self.line_ending))
            for start, end, text in edits
        ]

    def width(self, text: str) -> int:
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def _line_start(self, wanted: int) -> int:
        text = self.value
        line, at = self._latest if self._latest[0] <= wanted else (0, 0)
        if line == wanted:
            return at
        while at < len(text) and line + (ahead := text.count("\n", at, at + _STRIDE)) < wanted:
            line, at = line + ahead, at + _STRIDE
        while line < wanted:
            if not (at := text.find("\n", at) + 1):
                return len(text)
            line += 1
        self._latest = line, at
        return at
