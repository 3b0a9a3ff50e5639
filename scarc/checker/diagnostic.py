"""The one record of a finding, for the terminal, JSON and the editor alike."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import combining, east_asian_width

from scarc.syntax.parser import Document
from scarc.syntax.problem import Fix, Problem, Severity
from scarc.terminal import printable

_SHOWN = 120  # characters of a long source line


@dataclass(frozen=True, eq=False)
class Source:
    """A parsed file. `name` is how messages refer to it; text with no file has no `path`."""

    name: str
    path: Path | None
    document: Document
    is_standard: bool = False

    @property
    def text(self) -> str:
        return self.document.text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """`start`, `end` and the fix count characters from the start of the file."""

    source: Source
    code: str
    start: int
    end: int
    message: str
    help: str
    severity: Severity = "error"
    fix: Fix | None = None

    @classmethod
    def of(cls, problem: Problem, source: Source, offset: int) -> "Diagnostic":
        code, start, end, message, advice, severity, fix = problem
        fix = fix and fix._replace(start=fix.start + offset, end=fix.end + offset)
        return cls(source, code, start + offset, end + offset, message, advice, severity, fix)

    @property
    def problem(self) -> Problem:
        """Without its source, and still counted from the start of the file."""
        return Problem(*(getattr(self, name) for name in Problem._fields))

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    def as_json(self) -> dict[str, str | int]:
        fields = ("file", "line", "column", "severity", "code", "message", "help")
        return {name: getattr(self, name) for name in fields}

    def render(self) -> str:
        text = self.source.text
        is_far_right = self.column > _SHOWN - _SHOWN // 4
        first = self.start - (_SHOWN // 2 if is_far_right else self.column - 1)
        shown = text[first : first + _SHOWN].partition("\n")[0].rstrip("\r")
        before, marked = shown[: self.start - first], shown[self.start - first : self.end - first]
        indent = "".join(_space_for(char) for char in printable(before))
        margin = " " * len(str(self.line))
        lines = [
            f"{self.severity}[{self.code}]: {self.message}",
            f"{margin}--> {self.file}:{self.line}:{self.column}",
            f"{self.line} | {shown}",
            f"{margin} | {indent}{'^' * max(len(printable(marked)), 1)}",
            f"{margin} help: {self.help}",
        ]
        return printable("\n".join(lines))


def _space_for(char: str) -> str:
    """As wide as the character is in a terminal."""
    if char == "\t":
        return char
    return "" if combining(char) else "  " if east_asian_width(char) in ("W", "F") else " "
