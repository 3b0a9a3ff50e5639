"""A file's declarations, and the parts of it that fold."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from scarc.checker.diagnostic import Source
from scarc.checker.library import Library
from scarc.syntax import tree
from scarc.syntax.parser import Chunk
from scarc.syntax.spelling import joined, one_line

from .file import Span

MOST_FOUND = 500

_RULE_HEADING = re.compile(r"^[ \t]*(Constraint[ \t]+(\w+))", re.MULTILINE)
_COMMENT_LINES = re.compile(r"^[ \t]*//.*(?:\n[ \t]*//.*)+", re.MULTILINE)


class OutlineItem(NamedTuple):
    kind: Literal["rule", "let", "tool", "field"]
    name: str
    detail: str
    span: Span
    name_span: Span
    children: tuple["OutlineItem", ...] = ()


class Fold(NamedTuple):
    span: Span
    is_comment: bool = False


def outline(source: Source) -> Iterator[OutlineItem]:
    for offset, chunk in source.document.placed():
        for node in chunk.declarations:
            yield from _entries(node, offset)
        if chunk.problems and not chunk.declarations:
            yield from _half_typed(chunk, offset)


def search(query: str, libraries: Iterable[Library]) -> list[tuple[Source, OutlineItem]]:
    """The declarations whose names hold the query's letters in order, closest first."""
    sources = {one.source.path: one.source for library in libraries for one in library.modules}
    query = query.lower()
    found = [
        (source, entry)
        for source in sources.values()
        for entry in outline(source)
        if _holds_in_order(entry.name.lower(), query)
    ]
    found.sort(key=lambda pair: (query not in pair[1].name.lower(), len(pair[1].name)))
    return found[:MOST_FOUND]


def folds(source: Source) -> Iterator[Fold]:
    for offset, chunk in source.document.placed():
        for comment in _COMMENT_LINES.finditer(chunk.text):
            yield Fold(Span(offset + comment.start(), offset + comment.end()), is_comment=True)
        for declaration in chunk.declarations:
            yield from (Fold(Span.of(node, offset)) for node in _folding(declaration, chunk.text))


def _folding(node: tree.Node, text: str) -> Iterator[tree.Node]:
    if text.find("\n", node.start, node.end) >= 0:
        if isinstance(node, tree.Declaration | tree.When | tree.Block | tree.Field | tree.Expect):
            yield node
        for child in tree.children(node):
            yield from _folding(child, text)


def _holds_in_order(name: str, query: str) -> bool:
    letters = iter(name)
    return all(letter in letters for letter in query)


def _entries(node: tree.Node, offset: int) -> Iterator[OutlineItem]:
    span = Span.of(node, offset)
    match node:
        case tree.Constraint(name=name):
            tools = joined(node.block.tools, " | ")
            yield OutlineItem("rule", name.text, tools, span, Span.of(name, offset))
        case tree.Let(name=let):
            yield OutlineItem("let", one_line(let), "", span, Span.of(let, offset))
        case tree.Alias(name=tool):
            others = "= " + joined(node.others, " | ")
            yield OutlineItem("tool", one_line(tool), others, span, Span.of(tool, offset))
        case tree.Tool(name=tool):
            fields = tuple(_entries(node.fields, offset))
            yield OutlineItem("tool", one_line(tool), "", span, Span.of(tool, offset), fields)
        case tree.Field(key=key):
            fields = tuple(_entries(node.type, offset))
            detail = "" if fields else one_line(node.type)
            yield OutlineItem("field", one_line(key), detail, span, Span.of(key, offset), fields)
        case tree.Fields() | tree.ListType():
            for child in tree.children(node):
                yield from _entries(child, offset)


def _half_typed(chunk: Chunk, offset: int) -> Iterator[OutlineItem]:
    for heading in _RULE_HEADING.finditer(chunk.text):
        span = Span(offset + heading.start(1), offset + len(chunk.text.rstrip()))
        name_span = Span(offset + heading.start(2), offset + heading.end())
        yield OutlineItem("rule", heading[2], "", span, name_span)
