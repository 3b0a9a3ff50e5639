"""A checked file, and what is at a place in it."""

from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.declarations import arguments_of
from scarc.checker.diagnostic import Source
from scarc.checker.library import DeclaredRule, Library, Module
from scarc.checker.lowering import Lowering
from scarc.checker.shapes import ANY, Shape, shape_of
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

    def arguments(self, declaration: tree.Node) -> Shape:
        """What the library declares of the tools that a rule names."""
        if not isinstance(declaration, tree.Constraint):
            return ANY
        return arguments_of(Lowering(self.module.lets).rule(declaration), self.library.tools)

    def shape(self, subject: tree.Subject, arguments: Shape) -> Shape:
        shape = shape_of(Lowering(self.module.lets).subject(subject), arguments)
        return shape if isinstance(shape, Shape) else ANY


def up_to(subject: tree.Subject, last: tree.Node) -> tree.Subject:
    """A subject without the steps after one of its parts."""
    steps = tuple(step for step in subject.steps if step.end <= last.end)
    return tree.Subject(subject.start, last.end, subject.head, steps)


def type_text(shape: Shape) -> str:
    """As a `Tool` declaration would give it, but for an object's fields."""
    text = " | ".join(map(json_text, shape.choices)) or shape.kind
    return f"[{text}]" if shape.is_list else text
