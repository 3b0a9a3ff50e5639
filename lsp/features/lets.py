"""Which `let` an `@name` refers to. It works on the text, so half-typed declarations count."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.library import Module
from scarc.syntax import tree
from scarc.syntax.lexer import QUOTED_OR_COMMENT
from scarc.syntax.parser import Chunk

from .file import Place, Span

_MENTION = re.compile(rf"{QUOTED_OR_COMMENT.pattern}|(?P<let>\blet\s+)?(?P<mention>@\w+)")


class Definition(NamedTuple):
    """`node` is None where the let has a syntax error."""

    name: str
    place: Place
    chunk: Chunk
    node: tree.Let | None


class Scopes:
    """Remembers each module that it has read, so use one only for one state of the files."""

    def __init__(self) -> None:
        self._entries: dict[Module, list[tuple[int, Definition]]] = {}

    def visible(self, module: Module, at: int) -> dict[str, Definition]:
        return {let.name: let for since, let in self._entries_of(module) if since <= at}

    def resolve(self, module: Module, name: str, span: Span) -> Definition | None:
        found = None
        for since, let in self._entries_of(module):
            if let.place == (module.source, span):
                return let
            if let.name == name and since <= span.start:
                found = let
        return found

    def _entries_of(self, module: Module) -> list[tuple[int, Definition]]:
        """Each let, with the offset from which it is in scope."""
        if module not in self._entries:
            self._entries[module] = list(self._read(module))
        return self._entries[module]

    def _read(self, module: Module) -> Iterator[tuple[int, Definition]]:
        own: set[str] = set()
        for offset, chunk in module.source.document.placed():
            for node in chunk.declarations:
                if isinstance(node, tree.Import) and (inner := module.imports.get(node)):
                    lets = self.visible(inner, len(inner.source.text)).values()
                    yield from ((offset + node.end, let) for let in lets if let.name not in own)
            for end, let in _defined(module, offset, chunk) if "let" in chunk.text else ():
                own.add(let.name)
                yield end, let


def mentions(offset: int, chunk: Chunk) -> Iterator[tuple[str, Span]]:
    """Every `@name`, defined or used."""
    for found in _MENTION.finditer(chunk.text):
        if found["mention"]:
            yield found["mention"][1:], Span(offset + found.start("mention"), offset + found.end())


def _defined(module: Module, offset: int, chunk: Chunk) -> Iterator[tuple[int, Definition]]:
    whole = {node.name.end: node for node in chunk.declarations if isinstance(node, tree.Let)}
    for found in _MENTION.finditer(chunk.text):
        node = whole.get(found.end())
        if node or found["let"]:
            span = Span(offset + found.start("mention"), offset + found.end())
            let = Definition(found["mention"][1:], Place(module.source, span), chunk, node)
            yield (offset + node.end if node else span.end), let
