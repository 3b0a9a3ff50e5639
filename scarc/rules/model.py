"""Rules as immutable, hashable trees, with lets and imports already resolved.

These are named tuples because a hook imports them on every tool call, and importing
`dataclasses` would take a good part of its time.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

Risk: TypeAlias = Literal["L0", "L1", "L2", "L3"]
Mode: TypeAlias = Literal["block", "ask", "shadow", "off"]
Op: TypeAlias = Literal[
    "==", "!=", ">", "<", ">=", "<=", "contains", "matches", "like", "under", "in", "exists"
]

RISKS: tuple[Risk, ...] = ("L0", "L1", "L2", "L3")
MODES: tuple[Mode, ...] = ("off", "shadow", "ask", "block")  # weakest first
ORDER_OPS = frozenset({">", "<", ">=", "<="})
TEXT_OPS = frozenset({"contains", "matches", "like", "under"})


class Move(Enum):
    """A step of a subject that is neither a key nor an index."""

    ANY = "*"
    EACH = "[*]"
    LOWER = "lower"
    LEN = "len"
    PATH = "path"
    URL = "url"
    SHELL = "shell"
    SQL = "sql"

    __hash__ = object.__hash__  # Enum's own runs in Python, and steps are hashed on every call


VIEWS = {move.value: move for move in Move if move.value.isalpha()}


class Truth(Enum):
    """`true` and `false` in a rule. Python's `True` equals 1, and `x == 1` is another test."""

    FALSE = False
    TRUE = True


class Variable(NamedTuple):
    """`$name`: a value of the call's context."""

    name: str
    kind: Literal["$"] = "$"  # tuples compare by content, so each class carries its tag


class Either(NamedTuple):
    """`a | b` inside a view."""

    alternatives: tuple[Subject, ...]


Step: TypeAlias = str | int | Move


class Subject(NamedTuple):
    """What a test looks at: steps from the arguments, unless there is another root.

    `shell(command).flags[*]` is `Subject(("command", Move.SHELL, "flags", Move.EACH))`.
    """

    steps: tuple[Step, ...]
    root: Variable | Either | None = None

    def then(self, *steps: Step) -> Subject:
        return Subject(self.steps + steps, self.root)


Constant: TypeAlias = str | int | float | Truth
Operand: TypeAlias = Constant | Variable | tuple[Constant, ...] | None


class Test(NamedTuple):
    """`operand` is a tuple for `in` and None for `exists`."""

    subject: Subject
    op: Op
    operand: Operand = None


class Not(NamedTuple):
    part: Predicate
    kind: Literal["not"] = "not"


class And(NamedTuple):
    parts: tuple[Predicate, ...]
    kind: Literal["and"] = "and"


class Or(NamedTuple):
    parts: tuple[Predicate, ...]
    kind: Literal["or"] = "or"


Predicate: TypeAlias = Test | Not | And | Or

ALWAYS = And(())
NEVER = Or(())


class Rule(NamedTuple):
    """`tools` are exact names; in `tool_patterns`, `*` is any run of characters."""

    name: str
    tools: tuple[str, ...]
    condition: Predicate = ALWAYS
    tool_patterns: tuple[str, ...] = ()
    risk: Risk = "L2"
    mode: Mode = "block"
    reason: str = ""
    instead: str = ""

    @property
    def enforced(self) -> bool:
        return self.mode in ("block", "ask")


def is_as_strong(mode: Mode, other: Mode) -> bool:
    return MODES.index(mode) >= MODES.index(other)


def strictness(rule: Rule) -> tuple[int, Risk]:
    """Orders rules by mode, and then by risk."""
    return MODES.index(rule.mode), rule.risk


def constant(value: str | float) -> Constant:
    """A JSON scalar as the operand of a test."""
    if isinstance(value, bool):
        return Truth(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def all_of(*parts: Predicate) -> Predicate:
    return _joined(And, parts)


def any_of(*parts: Predicate) -> Predicate:
    return _joined(Or, parts)


def _joined(junction: type[And | Or], parts: tuple[Predicate, ...]) -> Predicate:
    flat: list[Predicate] = []
    for part in parts:
        flat += part.parts if isinstance(part, junction) else [part]
    return flat[0] if len(flat) == 1 else junction(tuple(flat))


def conjuncts(predicate: Predicate) -> tuple[Predicate, ...]:
    return predicate.parts if isinstance(predicate, And) else (predicate,)


def tests_in(predicate: Predicate) -> Iterator[Test]:
    match predicate:
        case Test():
            yield predicate
        case Not(part):
            yield from tests_in(part)
        case And(parts) | Or(parts):
            for part in parts:
                yield from tests_in(part)


def routes(subject: Subject) -> list[Subject]:
    """The subjects without `|` that this one may stand for."""
    if not isinstance(subject.root, Either):
        return [subject]
    inner = subject.root.alternatives
    return [route.then(*subject.steps) for option in inner for route in routes(option)]
