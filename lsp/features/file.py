"""A checked file, and what is at a place in it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from scarc.checker.diagnostic import Source
from scarc.checker.library import DeclaredRule, Library, Module
from scarc.checker.lowering import Lowering
from scarc.checker.scope import Scope
from scarc.checker.shapes import Shape
from scarc.rules.model import Subject
from scarc.rules.notation import json_text
from scarc.syntax import tree
from scarc.syntax.parser import Chunk


class Span(NamedTuple):
    start: int
    end: int

    @classmethod
    def of(cls, node: tree.Node, offset: int) -> "Span":
        return cls(offset + node.start, offset + node.end)


class Place(NamedTuple):
    source: Source
    span: Span


class Cursor(NamedTuple):
    """`nodes` hold the cursor, from the declaration inwards. `offset` is their chunk's."""

    chunk: Chunk
    offset: int
    nodes: list[tree.Node]


class File(NamedTuple):
    library: Library
    module: Module

    @property
    def source(self) -> Source:
        return self.module.source

    def chunk_at(self, at: int) -> tuple[int, Chunk]:
        document = self.source.document
        index = document.index_at(at)
        return document.offsets[index], document.chunks[index]

    def chunks_in(self, span: Span) -> Iterator[tuple[int, Chunk]]:
        document = self.source.document
        within = slice(document.index_at(span.start), document.index_at(span.end) + 1)
        return zip(document.offsets[within], document.chunks[within], strict=True)

    def cursor(self, at: int) -> Cursor:
        offset, chunk = self.chunk_at(at)
        nodes: list[tree.Node] = []
        inner: list[tree.Node] = list(chunk.declarations)
        while holders := [node for node in inner if node.start <= at - offset <= node.end]:
            nodes.append(holders[-1])
            inner = list(tree.children(holders[-1]))
        return Cursor(chunk, offset, nodes)

    def declared(self, node: tree.Node) -> DeclaredRule | None:
        """None where the node is no rule, or one with an error."""
        return next((one for one in self.module.rules if one.node is node), None)

    def rule_at(self, at: int) -> DeclaredRule | None:
        nodes = self.cursor(at).nodes
        return self.declared(nodes[0]) if nodes else None

    def rule_headed_at(self, at: int) -> DeclaredRule | None:
        """The rule whose `Constraint name {` is here."""
        declared = self.rule_at(at)
        return declared if declared and at <= declared.offset + declared.node.body_start else None

    def lowering(self, within: Sequence[Subject] = ()) -> Lowering:
        return Lowering(self.module.lets, self.library.catalog, within)

    def scope(self, declaration: tree.Node | None, filtered: Iterable[tree.Subject] = ()) -> Scope:
        """The types in a declaration, inside filters on these subjects."""
        catalog = self.library.catalog
        scope = Scope(catalog)
        if isinstance(declaration, tree.Constraint):
            scope = Scope(catalog, catalog.arguments(self.lowering().rule(declaration)))
        return scope.inside(map(self.subject, filtered))

    def scope_at(self, cursor: Cursor) -> Scope:
        return self.scope(cursor.nodes[0], filtered_around(cursor.nodes))

    def subject(self, node: tree.Subject) -> Subject:
        return self.lowering().subject(node)

    def shape(self, subject: tree.Subject, scope: Scope) -> Shape:
        return scope.known_shape(self.subject(subject))


def filtered_around(nodes: Sequence[tree.Node]) -> list[tree.Subject]:
    """What the filters among some nested nodes are on, outermost first."""
    return [
        up_to(subject, step)
        for subject, step in pairwise(nodes)
        if isinstance(subject, tree.Subject) and isinstance(step, tree.Filter)
    ]


def up_to(subject: tree.Subject, last: tree.Node) -> tree.Subject:
    """A subject without the steps after one of its parts."""
    steps = tuple(step for step in subject.steps if step.end <= last.end)
    return tree.Subject(subject.start, last.end, subject.head, steps)


def type_text(shape: Shape) -> str:
    """As a `Tool` declaration would give it, but for an object's fields."""
    text = " | ".join(map(json_text, shape.choices)) or shape.kind
    return f"[{text}]" if shape.is_list else text
