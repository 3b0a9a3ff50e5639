"""Calls as columns of values, so that a condition is tried on all of them in a few bit operations.

A set of calls is an integer with one bit a call. Tests that pick from one list must agree on the
element, so their sets have a lane for each element, and the lanes are folded after the `and`.
Long and nested lists share lanes, which can only overstate what a condition blocks. The
evaluator decides.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, assert_never

from scarc.rules.comparison import is_path, judge_for
from scarc.rules.model import (
    ALWAYS,
    And,
    Move,
    Not,
    Or,
    Predicate,
    Subject,
    Test,
    direct_steps,
    tests_in,
)
from scarc.rules.reading import Reading
from scarc.rules.values import Undecided, text_of

_LANES = 16


class Matches(NamedTuple):
    scope: Subject | None  # the list that is picked from
    bits: int


class Column:
    """Where each value of one subject occurs. None stands for absent."""

    def __init__(self, subject: Subject, table: "Table") -> None:
        self._table = table
        self.scope: Subject | None = None
        self.places: dict[str | None, list[int]] = defaultdict(list)
        self.undecided: list[int] = []
        steps = subject.steps
        for row, reading in enumerate(table.readings):
            node, at = reading.walk(reading.root(subject.root), steps, 0)  # type: ignore[arg-type]
            picks = [node]
            if node.value and isinstance(node.value, list) and steps[at : at + 1] != (Move.EACH,):
                self.scope = self.scope or Subject(steps[:at], subject.root)
                picks = list(reading.options(node))
            for lane, pick in enumerate(picks):
                place = lane % _LANES * table.size + row
                for value in reading.scalars(pick, direct_steps(subject), at):
                    if not isinstance(value, Undecided):
                        self.places[None if value is None else text_of(value)].append(place)
                    elif row < len(table.counts):  # it counts against a rule, and never for one
                        self.undecided.append(place)

    @cached_property
    def worked(self) -> Counter[str]:
        """How often each value was in a success."""
        counts, size = self._table.counts, self._table.size
        found: Counter[str] = Counter()
        for value, places in self.places.items():
            if value is not None and (
                times := sum(counts[row] for place in places if (row := place % size) < len(counts))
            ):
                found[value] = times
        return found

    @cached_property
    def in_order(self) -> list[str]:
        return sorted(self.worked)

    @cached_property
    def novelty(self) -> float:
        """The chance that the next success has a value not seen before (Good-Turing)."""
        once = sum(times == 1 for times in self.worked.values())
        return once / (self.worked.total() + 4)

    def values_in(self, calls: int) -> list[str]:
        rows, size = set(rows_of(calls)), self._table.size
        return [
            value
            for value, places in self.places.items()
            for place in places
            if value is not None and place % size in rows
        ]


class Table:
    """The successes come first, each with the number of times that it was seen."""

    def __init__(self, readings: Sequence[Reading], counts: Sequence[int]) -> None:
        self.readings = readings
        self.counts = counts
        self.size = len(readings)
        self.everything = (1 << self.size) - 1
        self.successes = (1 << len(counts)) - 1
        self._columns: dict[Subject, Column] = {}
        self._matches: dict[Predicate, Matches] = {ALWAYS: Matches(None, self.everything)}

    def column(self, subject: Subject) -> Column:
        if subject not in self._columns:
            self._columns[subject] = Column(subject, self)
        return self._columns[subject]

    def matches(self, predicate: Predicate, needle: str = "") -> Matches:
        """The predicate has one subject, and holds for no value that lacks `needle`."""
        if predicate not in self._matches:
            column = self.column(next(tests_in(predicate)).subject)
            places = [p for v in self._values(predicate, column, needle) for p in column.places[v]]
            self._matches[predicate] = Matches(column.scope, bits_of(places + column.undecided))
        return self._matches[predicate]

    def blocked(self, parts: Iterable[Matches]) -> int:
        """The calls that the conjunction of these blocks."""
        calls = self.everything
        lanes: dict[Subject, int] = {}
        for scope, bits in parts:
            if scope is None:
                calls &= bits
            else:
                lanes[scope] = lanes.get(scope, bits) & bits
        for bits in lanes.values():
            width = _LANES * self.size
            while width > self.size:
                width //= 2
                bits |= bits >> width
            calls &= bits
        return calls

    def _values(self, predicate: Predicate, column: Column, needle: str) -> list[str | None]:
        match predicate:
            case Test(subject, "==", str(value)) if not is_path(subject):
                return [value] if value in column.places else []
        holds = _on_one_value(predicate)
        return [
            value
            for value, places in column.places.items()
            if (not needle or (value and needle in value))
            and holds(value, self.readings[places[0] % self.size])
        ]


def _on_one_value(predicate: Predicate) -> Callable[[str | None, Reading], object]:
    """An undecided outcome is truthy, as it blocks."""
    if isinstance(predicate, Test):
        return judge_for(predicate)
    if isinstance(predicate, Not):
        inner = _on_one_value(predicate.part)
        return lambda value, reading: inner(value, reading) is not True
    if not isinstance(predicate, And | Or):
        assert_never(predicate)
    parts = list(map(_on_one_value, predicate.parts))
    join = all if isinstance(predicate, And) else any
    return lambda value, reading: join(part(value, reading) for part in parts)


def bits_of(places: Sequence[int]) -> int:
    octets = bytearray(max(places, default=0) // 8 + 1)
    for place in places:
        octets[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(octets, "little")


def rows_of(calls: int) -> Iterator[int]:
    digits = f"{calls:b}"[::-1]
    row = digits.find("1")
    while row >= 0:
        yield row
        row = digits.find("1", row + 1)
