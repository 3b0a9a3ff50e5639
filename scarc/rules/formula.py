"""A condition in the course of its evaluation: tests that are ready, or waiting at a list."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, assert_never

from scarc.rules.alternatives import Present
from scarc.rules.comparison import Judge, judge_for
from scarc.rules.model import (
    Arithmetic,
    Either,
    Element,
    Now,
    Past,
    Sum,
    Test,
    Variable,
    direct_steps,
)
from scarc.rules.reading import Node, Reading
from scarc.rules.values import Json, Outcome, is_absent


class Probe:
    """A test, ready to run."""

    __slots__ = ("judge", "key", "root", "steps", "stops_at_lists", "variable")

    def __init__(self, test: Test) -> None:
        match root := test.subject.root:
            case Variable() | Element() | None:
                self.root = root
            case Either() | Past() | Now() | Sum() | Arithmetic():
                raise TypeError("only a simple test with no `a | b` is a probe")
            case _:
                assert_never(root)
        self.steps = direct_steps(test.subject)
        self.variable = test.operand if isinstance(test.operand, Variable) else None
        is_key = [*map(type, self.steps)] == [str] and not self.variable
        self.key = self.steps[0] if is_key and not isinstance(root, Variable) else None
        self.stops_at_lists = isinstance(test, Present)
        self.judge: Judge = _is_present if self.stops_at_lists else judge_for(test)


class Waiting(NamedTuple):
    probe: Probe
    node: Node
    at: int


class Relation(NamedTuple):
    judge: Callable[[Reading], Outcome]
    picks: tuple[tuple[Node, Node], ...] = ()
    node: Node | None = None  # the list that it waits at


if not TYPE_CHECKING:
    Formula = object  # a quoted name in a named tuple would start the compiler, slowing a hook


class Negated(NamedTuple):
    part: Formula


class Joined(NamedTuple):
    decisive: bool  # the outcome of one part that settles the whole: False for `and`
    parts: tuple[Formula, ...]


Formula: TypeAlias = Outcome | Probe | Waiting | Relation | Negated | Joined


def _is_present(value: Json, reading: Reading) -> Outcome:
    return not is_absent(value)
