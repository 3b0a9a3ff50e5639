"""The tree of a `.scar` file, as it was written.

`start` and `end` count characters from the start of the node's chunk, so that an edit elsewhere
in the file leaves the tree valid. Nodes are shared between parses: never change one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from scarc.rules.model import Constant


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Word(Node):
    """A name, key, operator or keyword. A key's text is without its backticks."""

    text: str


@dataclass(slots=True, eq=False)
class Comment(Node):
    """From `//` to the end of the line. It is in no tree: its chunk finds it."""

    text: str


@dataclass(slots=True, eq=False)
class LetName(Node):
    name: str


@dataclass(slots=True, eq=False)
class Variable(Node):
    name: str


@dataclass(slots=True, eq=False)
class Star(Node):
    pass


@dataclass(slots=True, eq=False)
class Null(Node):
    """Not in the language, but parsed so that the checker can point to `exists`."""


@dataclass(slots=True, eq=False)
class Literal(Node):
    value: Constant
    spelling: str


@dataclass(slots=True, eq=False)
class List(Node):
    items: tuple[Literal, ...]


@dataclass(slots=True, eq=False)
class Index(Node):
    """`[0]`, or `[*]` where the position is None."""

    position: int | None


@dataclass(slots=True, eq=False)
class Element(Node):
    """`.`. The key of `.key` is the first of the subject's steps."""


@dataclass(slots=True, eq=False)
class Filter(Node):
    predicate: Predicate


@dataclass(slots=True, eq=False)
class View(Node):
    """A view, or `arg`, `sum` or `now`."""

    name: Word
    inputs: tuple[Term | Amount, ...]


@dataclass(slots=True, eq=False)
class Past(Node):
    """`earlier`, `failed` or `seen`."""

    name: Word
    tools: tuple[ToolName | LetName, ...]


Head: TypeAlias = Word | Star | Variable | LetName | Element | View | Past


@dataclass(slots=True, eq=False)
class Subject(Node):
    head: Head
    steps: tuple[Word | Index | Filter, ...]


Term: TypeAlias = Subject | Literal


@dataclass(slots=True, eq=False)
class Amount(Node):
    """Two or more terms, with a sign between each two."""

    parts: tuple[Term | Word, ...]


@dataclass(slots=True, eq=False)
class Test(Node):
    subject: Subject | Amount
    op: Word
    operand: Term | Amount | List | LetName | Variable | Null | None


@dataclass(slots=True, eq=False)
class Not(Node):
    part: Predicate


@dataclass(slots=True, eq=False)
class Junction(Node):
    word: str
    parts: tuple[Predicate, ...]


@dataclass(slots=True, eq=False)
class Group(Node):
    part: Predicate


Predicate: TypeAlias = Test | Not | Junction | Group | LetName


@dataclass(slots=True, eq=False)
class ToolName(Node):
    text: str
    is_quoted: bool

    @property
    def is_pattern(self) -> bool:
        return "*" in self.text and not self.is_quoted


@dataclass(slots=True, eq=False)
class When(Node):
    condition: Group


@dataclass(slots=True, eq=False)
class Block(Node):
    tools: tuple[ToolName | LetName, ...]
    predicates: tuple[Predicate, ...]


@dataclass(slots=True, eq=False)
class Clause(Node):
    """`risk`, `mode`, `reason` or `instead`."""

    keyword: Word
    value: Word | Literal


@dataclass(slots=True, eq=False)
class Object(Node):
    """JSON text."""

    text: str


@dataclass(slots=True, eq=False)
class Expect(Node):
    blocked: bool
    tool: ToolName | None
    args: Object
    context: Object | None
    after: Object | None


@dataclass(slots=True, eq=False)
class Constraint(Node):
    name: Word
    body_start: int
    when: When | None
    block: Block
    clauses: tuple[Clause | Expect, ...]


@dataclass(slots=True, eq=False)
class ListType(Node):
    element: Type


@dataclass(slots=True, eq=False)
class ChoiceType(Node):
    choices: tuple[Literal, ...]


@dataclass(slots=True, eq=False)
class Field(Node):
    key: Word | Star  # `*` is every key that no other field has
    is_optional: bool
    type: Type


@dataclass(slots=True, eq=False)
class Fields(Node):
    fields: tuple[Field, ...]


Type: TypeAlias = Word | ListType | ChoiceType | Fields


@dataclass(slots=True, eq=False)
class Tool(Node):
    name: ToolName
    fields: Fields
    result: Type | None


@dataclass(slots=True, eq=False)
class Alias(Node):
    name: ToolName
    others: tuple[ToolName, ...]


@dataclass(slots=True, eq=False)
class Let(Node):
    name: LetName
    value: Term | Amount | List | Group


@dataclass(slots=True, eq=False)
class Import(Node):
    path: Literal
    excepted: tuple[Word, ...]


Declaration: TypeAlias = Import | Let | Tool | Alias | Constraint


def children(node: Node) -> Iterator[Node]:
    """In the order of the text."""
    for name in node.__dataclass_fields__:
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from value


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)
