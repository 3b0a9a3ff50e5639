"""Splits a file at its declarations and parses each chunk alone.

An error then spoils one declaration only, and an edit parses one declaration again.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from scarc.syntax import tree
from scarc.syntax.lexer import QUOTED_OR_COMMENT
from scarc.syntax.problem import Problem
from scarc.syntax.reader import read

# No string spans lines, and none of these can begin a line inside a valid declaration.
_DECLARATION_LINE = re.compile(
    r"""\n(?=[ \t]*(?:
        Constraint[ \t]+(?:\w+\s*\{|(?!(?:in|exists|contains|matches|like|under)\b)\w)
      | alias[ \t]+(?!//)(?:[\w.:/*-]+|r?"[^"\n]*")[ \t]*=(?!=)
      | let[ \t]+@ | import[ \t]+r?" | Tool[ \t]+(?!:|//)(?:[\w.:/*-]+|r?"[^"\n]*")[ \t]*\{))""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """Whole lines: usually one declaration, the comments just above it, and what follows it."""

    text: str
    declarations: tuple[tree.Declaration, ...]
    problems: tuple[Problem, ...] = ()

    @property
    def problem(self) -> Problem | None:
        """The first syntax error."""
        return self.problems[0] if self.problems else None

    def comments(self) -> list[tree.Comment]:
        found = QUOTED_OR_COMMENT.finditer(self.text) if "//" in self.text else ()
        return [tree.Comment(*one.span(), one[1].rstrip()) for one in found if one[1]]

    def documentation_start(self, declaration: tree.Declaration) -> int:
        """Where the comment lines directly above a declaration begin, or else it does."""
        line = self.text.rfind("\n", 0, declaration.start) + 1
        if self.text[line : declaration.start].strip():
            return declaration.start
        return _above_comments(self.text, line)

    def documentation(self, declaration: tree.Declaration) -> str:
        above = self.text[self.documentation_start(declaration) : declaration.start]
        return "\n".join(line.strip()[2:].strip() for line in above.split("\n") if line.strip())


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Document:
    text: str
    chunks: tuple[Chunk, ...]
    offsets: tuple[int, ...]

    def placed(self) -> Iterator[tuple[int, Chunk]]:
        return zip(self.offsets, self.chunks, strict=True)

    def index_at(self, offset: int) -> int:
        """Of the chunk that holds a place in the text."""
        return bisect_right(self.offsets, offset) - 1


def parse(text: str, earlier: Document | None = None) -> Document:
    """Never raises. Chunks that `earlier` holds unchanged are reused."""
    if earlier is None:
        offsets = (0, *_cuts(text, 0))
        return Document(text, _chunks(text, [*offsets, len(text)], ()), offsets)
    return earlier if text == earlier.text else _parse_again(text, earlier)


def _parse_again(text: str, earlier: Document) -> Document:
    """Cuts the text anew from just above the change, until a cut below it is an earlier one."""
    old, growth = earlier.offsets, len(text) - len(earlier.text)
    change_start, change_end = changed_span(earlier.text, text)
    first, last = max(earlier.index_at(change_start) - 1, 0), len(old)
    cuts, end = [old[first]], len(text)
    for cut in _cuts(text, old[first]):
        place = bisect_left(old, cut - growth)
        if cut >= change_end and old[place : place + 1] == (cut - growth,):
            last, end = place, cut
            break
        cuts.append(cut)
    middle = _chunks(text, [*cuts, end], earlier.chunks[first:last])
    offsets = (*old[:first], *cuts, *[offset + growth for offset in old[last:]])
    return Document(text, earlier.chunks[:first] + middle + earlier.chunks[last:], offsets)


def changed_span(old: str, new: str) -> tuple[int, int]:
    """The part of `new` outside which the two texts are the same."""
    start = tail = 0
    shorter = min(len(old), len(new))
    for step in (65_536, 1_024, 32, 1):  # slices are compared far faster than characters
        while start + step <= shorter and old.startswith(new[start : start + step], start):
            start += step
    for step in (65_536, 1_024, 32, 1):
        while start + tail + step <= shorter and old.endswith(
            new[len(new) - tail - step : len(new) - tail], 0, len(old) - tail
        ):
            tail += step
    return start, len(new) - tail


def _cuts(text: str, start: int) -> Iterator[int]:
    cuts = (_above_comments(text, line.end()) for line in _DECLARATION_LINE.finditer(text, start))
    return (cut for cut in cuts if cut > start)


def _chunks(text: str, cuts: list[int], earlier: tuple[Chunk, ...]) -> tuple[Chunk, ...]:
    known = {chunk.text: chunk for chunk in earlier}
    pieces = (text[start:end] for start, end in pairwise(cuts))
    # Each is used once, so that a node stands for one place in the file.
    return tuple(known.pop(one) if one in known else Chunk(one, *read(one)) for one in pieces)


def _above_comments(text: str, line: int) -> int:
    while line:
        above = text.rfind("\n", 0, line - 1) + 1
        if not text[above:line].lstrip().startswith("//"):
            break
        line = above
    return line
