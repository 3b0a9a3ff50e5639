"""Rules as immutable, hashable trees, with lets and imports already resolved.

These are named tuples because a hook imports them on every tool call, and importing
`dataclasses` would take a good part of its time.

The model is closed. A walk either goes through `children` and `map_children`, or has a case for
each node and ends in `assert_never`, so mypy names every place that a new node has not reached.
"""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar, assert_never, cast

if TYPE_CHECKING:
    from typing_extensions import TypeIs
else:
    # Stand-ins until these are defined: a quoted name in a named tuple would start the compiler.
    Predicate = Subject = tuple

Risk: TypeAlias = Literal["L0", "L1", "L2", "L3"]
Mode: TypeAlias = Literal["block", "ask", "warn", "shadow", "off"]
Op: TypeAlias = Literal[
    "==", "!=", ">", "<", ">=", "<=", "contains", "matches", "like", "under", "in", "exists"
]
RunList: TypeAlias = Literal["earlier", "failed", "seen"]

RISKS: tuple[Risk, ...] = ("L0", "L1", "L2", "L3")
MODES: tuple[Mode, ...] = ("off", "shadow", "warn", "ask", "block")  # weakest first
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
    TIME = "time"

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

    alternatives: tuple["Subject", ...]


class Element(NamedTuple):
    """`.`: the element that the nearest filter is trying."""

    kind: Literal["."] = "."


class Past(NamedTuple):
    """A list of the run, such as `earlier(get | list_*)`. Tools are as in a `Rule`."""

    name: RunList
    tools: tuple[str, ...]
    tool_patterns: tuple[str, ...] = ()


class Now(NamedTuple):
    """`now()`: the time of the call, in seconds since 1970."""

    kind: Literal["now"] = "now"


class Sum(NamedTuple):
    """`sum(x)`: the total of a subject over every pick of its lists."""

    part: Subject
    kind: Literal["sum"] = "sum"


class Arithmetic(NamedTuple):
    """Terms, taken from the left, with one of `signs` between each two: all `*`, or none."""

    terms: tuple["Term", ...]
    signs: str


class Filter(NamedTuple):
    """`[predicate]`: the elements of a list that meet the predicate."""

    predicate: Predicate
    kind: Literal["[]"] = "[]"


Root: TypeAlias = Variable | Either | Element | Past | Now | Sum | Arithmetic | None
Step: TypeAlias = str | int | Move | Filter


class Subject(NamedTuple):
    """What a test looks at: steps from the arguments, unless there is another root.

    `shell(command).flags[*]` is `Subject(("command", Move.SHELL, "flags", Move.EACH))`.
    """

    steps: tuple[Step, ...]
    root: Root = None

    def then(self, *steps: Step) -> "Subject":
        return Subject(self.steps + steps, self.root)


Constant: TypeAlias = str | int | float | Truth
Term: TypeAlias = Subject | int | float
Operand: TypeAlias = Constant | Variable | Subject | tuple[Constant, ...] | None


class Test(NamedTuple):
    """`operand` is a tuple for `in` and None for `exists`."""

    subject: Subject
    op: Op
    operand: Operand = None


class Not(NamedTuple):
    part: Predicate
    kind: Literal["not"] = "not"


class And(NamedTuple):
    parts: tuple["Predicate", ...]
    kind: Literal["and"] = "and"


class Or(NamedTuple):
    parts: tuple["Predicate", ...]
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


def is_list(operand: Operand) -> "TypeIs[tuple[Constant, ...]]":
    """Whether an operand is the list after `in`. Other nodes are tuples too."""
    return type(operand) is tuple


def constants_of(operand: Operand) -> tuple[Constant, ...]:
    """The values that are written in an operand."""
    if is_list(operand):
        return operand
    match operand:
        case str() | int() | float() | Truth():
            return (operand,)
        case Variable() | Subject() | None:
            return ()
        case _:
            assert_never(operand)


def children(part: Part) -> tuple[Part, ...]:
    """The predicates and subjects directly inside a part."""
    match part:
        case Test(subject, _, operand):
            return (subject, operand) if isinstance(operand, Subject) else (subject,)
        case Not(inner):
            return (inner,)
        case And(parts) | Or(parts):
            return parts
        case Subject(steps, root):
            return *terms_of(root), *[step.predicate for step in steps if isinstance(step, Filter)]
        case _:
            assert_never(part)


def map_children(part: AnyPart, change: Callable[[Any], Any]) -> AnyPart:
    """The part with each child changed. A predicate must stay one, and so must a subject."""
    whole: Part = part
    match whole:
        case Test(subject, op, operand):
            whole = type(whole)(
                change(subject), op, change(operand) if isinstance(operand, Subject) else operand
            )
        case Not(inner):
            whole = Not(change(inner))
        case And(parts) | Or(parts):
            whole = type(whole)(tuple(map(change, parts)))
        case Subject(steps, root):
            root = _map_terms(root, change)
            changed = [Filter(change(s.predicate)) if isinstance(s, Filter) else s for s in steps]
            whole = Subject(tuple(changed), root)
        case _:
            assert_never(whole)
    return cast(AnyPart, whole)


def terms_of(root: Root) -> tuple[Subject, ...]:
    """The subjects that a root is made of."""
    match root:
        case None | Variable() | Element() | Past() | Now():
            return ()
        case Either(alternatives):
            return alternatives
        case Sum(part):
            return (part,)
        case Arithmetic(terms):
            return tuple(term for term in terms if isinstance(term, Subject))
        case _:
            assert_never(root)


def _map_terms(root: Root, change: Callable[[Subject], Subject]) -> Root:
    match root:
        case None | Variable() | Element() | Past() | Now():
            return root
        case Either(alternatives):
            return Either(tuple(map(change, alternatives)))
        case Sum(part):
            return Sum(change(part))
        case Arithmetic(terms, signs):
            return Arithmetic(
                tuple(change(t) if isinstance(t, Subject) else t for t in terms), signs
            )
        case _:
            assert_never(root)


def subjects_in(part: Part) -> Iterator[Subject]:
    """Every subject at any depth, those in filters too, each before the ones inside it."""
    if isinstance(part, Subject):
        yield part
    for child in children(part):
        yield from subjects_in(child)


def is_direct(subject: Subject) -> bool:
    """Whether a subject only walks into the call or an element: no filter, amount or run."""
    if Filter in map(type, subject.steps):
        return False
    match subject.root:
        case None | Variable() | Element():
            return True
        case Either(alternatives):
            return all(map(is_direct, alternatives))
        case Past() | Now() | Sum() | Arithmetic():
            return False
        case _:
            assert_never(subject.root)


def is_simple(test: Test) -> bool:
    """Whether a test sets one direct subject against constants or a `$name`."""
    operand = test.operand
    if isinstance(operand, Subject):
        return False
    if is_list(operand) or isinstance(operand, str | int | float | Truth | Variable | None):
        return is_direct(test.subject)
    assert_never(operand)


def is_time(subject: Subject) -> bool:
    """Whether the subject is `time(x)` or `now()`, so that a string beside it is a time."""
    return subject.steps[-1:] == (Move.TIME,) or subject == Subject((), Now())


def split_filters(subject: Subject) -> tuple[tuple[Filter, ...], tuple[Step, ...]]:
    """The filters that a subject's steps begin with, and the steps after them."""
    filters: list[Filter] = []
    for step in subject.steps:
        if not isinstance(step, Filter):
            break
        filters.append(step)
    return tuple(filters), subject.steps[len(filters) :]


def direct_steps(subject: Subject) -> tuple[str | int | Move, ...]:
    """The steps of a subject that has no filter."""
    assert Filter not in map(type, subject.steps)
    return cast("tuple[str | int | Move, ...]", subject.steps)


def run_lists_in(part: Part) -> list[Past]:
    return [subject.root for subject in subjects_in(part) if isinstance(subject.root, Past)]


def reads_time(part: Part) -> bool:
    """Whether it has `now()` or a list of the run, and so depends on when a call is made."""
    return any(isinstance(subject.root, Now | Past) for subject in subjects_in(part))


def is_number(subject: Subject) -> bool:
    """Whether a subject is calculated, and so takes no step and no view."""
    return isinstance(subject.root, Now | Sum | Arithmetic)


def uses_element(part: Part) -> bool:
    """Whether a part has a `.` of the filter around it. Its own filters have their own."""
    if not isinstance(part, Subject):
        return any(map(uses_element, children(part)))
    return isinstance(part.root, Element) or any(map(uses_element, terms_of(part.root)))


def tests_in(predicate: Part) -> Iterator[Test]:
    """The tests that `and`, `or` and `not` join. Those in filters belong to their subjects."""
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
