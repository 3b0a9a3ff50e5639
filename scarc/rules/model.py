"""Rules as immutable, hashable trees, with lets and imports already resolved.

These are named tuples because a hook imports them on every tool call, and importing
`dataclasses` would take a good part of its time.

The model is closed. A walk either goes through `children` and `map_children`, or has a case for
each node and ends in `assert_never`, so mypy names every place that a new node has not reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar, assert_never, cast

if TYPE_CHECKING:
    from typing_extensions import TypeIs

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


Root: TypeAlias = Variable | Either | None
Step: TypeAlias = str | int | Move


class Subject(NamedTuple):
    """What a test looks at: steps from the arguments, unless there is another root.

    `shell(command).flags[*]` is `Subject(("command", Move.SHELL, "flags", Move.EACH))`.
    """

    steps: tuple[Step, ...]
    root: Root = None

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
Part: TypeAlias = Predicate | Subject
AnyPart = TypeVar("AnyPart", bound=Part)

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


def is_list(operand: Operand) -> TypeIs[tuple[Constant, ...]]:
    """Whether an operand is the list after `in`. Other nodes are tuples too."""
    return type(operand) is tuple


def constants_of(operand: Operand) -> tuple[Constant, ...]:
    """The values that are written in an operand."""
    if is_list(operand):
        return operand
    match operand:
        case str() | int() | float() | Truth():
            return (operand,)
        case Variable() | None:
            return ()
        case _:
            assert_never(operand)


def children(part: Part) -> tuple[Part, ...]:
    """The predicates and subjects directly inside a part."""
    match part:
        case Test(subject):
            return (subject,)
        case Not(inner):
            return (inner,)
        case And(parts) | Or(parts):
            return parts
        case Subject(_, root):
            match root:
                case Either(alternatives):
                    return alternatives
                case Variable() | None:
                    return ()
                case _:
                    assert_never(root)
        case _:
            assert_never(part)


def map_children(part: AnyPart, change: Callable[[Any], Any]) -> AnyPart:
    """The part with each child changed. A predicate must stay one, and so must a subject."""
    whole: Part = part
    match whole:
        case Test(subject, op, operand):
            whole = type(whole)(change(subject), op, operand)
        case Not(inner):
            whole = Not(change(inner))
        case And(parts) | Or(parts):
            whole = type(whole)(tuple(map(change, parts)))
        case Subject(steps, root):
            match root:
                case Either(alternatives):
                    whole = Subject(steps, Either(tuple(map(change, alternatives))))
                case Variable() | None:
                    pass
                case _:
                    assert_never(root)
        case _:
            assert_never(whole)
    return cast(AnyPart, whole)


def tests_in(predicate: Part) -> Iterator[Test]:
    """The tests that `and`, `or` and `not` join."""
    if isinstance(predicate, Test):
        yield predicate
    else:
        for child in children(predicate):
            yield from tests_in(child)


def map_tests(
    predicate: Predicate, change: Callable[[Test, bool], Predicate], is_positive: bool = True
) -> Predicate:
    """`change` gets each test, and whether an even number of `not`s stand around it."""
    if isinstance(predicate, Test):
        return change(predicate, is_positive)
    is_positive ^= isinstance(predicate, Not)
    return map_children(predicate, lambda child: map_tests(child, change, is_positive))


def routes(subject: Subject) -> list[Subject]:
    """The subjects without `|` that this one may stand for."""
    if not isinstance(subject.root, Either):
        return [subject]
    inner = subject.root.alternatives
    return [route.then(*subject.steps) for option in inner for route in routes(option)]
