"""Calls as a table, in which a set of rows is the bits of an integer.

A rule picks one command of a script, one statement or one element of a list at a time, so each of
these is a row. A column is read when it is first asked for, by the gate's own reader.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import or_
from typing import NamedTuple, TypeAlias

from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Move, Subject, Variable, direct_steps
from scarc.rules.reading import ABSENT, Node, Reading, Steps
from scarc.rules.values import Json, Undecided, number_of, text_of

Rows: TypeAlias = int
Keys: TypeAlias = Callable[[str], Iterable[str]]  # the parts of a value that a kind of test sees

# No real folder has these names, so a path that was relative can be written so again.
_FOLDERS = {"cwd": "/\0/\0/cwd", "home": "/\0/\0/home"}
_FEWEST_RUNS = 5


class Observed:
    """A call, ready to be read. `facts` is what its run had done before it."""

    def __init__(self, call: Call, facts: Mapping[Hashable, Sequence[Json]] | None = None) -> None:
        self.call = call
        self.facts = facts or {}
        try:
            arguments = read_arguments(call.args)
        except LimitExceeded:
            arguments = {}
        self.reading = Reading(call.tool, arguments, _FOLDERS | (call.context or {}))

    @cached_property
    def text(self) -> str:
        return repr(self.call.args)

    def records(self, scope: Steps) -> list[Node]:
        """What a rule may pick from the list at `scope`."""
        return list(self._records(self.reading.arguments, scope, 0)) if scope else []

    def _records(self, node: Node, steps: Steps, at: int) -> Iterator[Node]:
        node, at = self.reading.walk(node, steps, at)
        if at == len(steps) and not isinstance(node.value, list):
            yield node
        else:
            for option in self.reading.options(node):
                yield from self._records(option, steps, at)


class Column(NamedTuple):
    values: dict[str, Rows]  # by their text
    present: Rows
    undecided: Rows


class Table:
    def __init__(self, calls: Sequence[Observed], scope: Steps, *, doubt_counts: bool) -> None:
        """With `doubt_counts`, a test holds where it is undecided, as it does at a gate."""
        self.calls, self.scope, self._doubt_counts = calls, scope, doubt_counts
        self.spans: list[Rows] = []
        self._records: list[tuple[Rows, Reading, Node]] = []
        self._call_at: list[int] = []
        for number, one in enumerate(calls):
            start, records = len(self._call_at), one.records(scope) or [ABSENT]
            self._records += [(1 << at, one.reading, r) for at, r in enumerate(records, start)]
            self.spans.append(((1 << len(records)) - 1) << start)
            self._call_at += [number] * (len(records) + 1)  # a spare bit takes the carry
        self.rows = sum(self.spans)
        runs: dict[str, Rows] = defaultdict(int)
        for one, span in zip(calls, self.spans, strict=True):
            runs[one.call.run] |= span
        is_by_run = len(runs) >= _FEWEST_RUNS
        self._draws = [runs[one.call.run] for one in calls] if is_by_run else self.spans
        self._columns: dict[Hashable, Column] = {}
        self._indexes: dict[Hashable, dict[str, Rows]] = {}
        self._scales: dict[Hashable, tuple[list[float], list[Rows], list[Rows]]] = {}
        self._rare: dict[Hashable, int] = {}

    def ends(self, rows: Rows) -> int:
        """One bit for each call that has one of the rows."""
        return (rows + self.rows) & ~self.rows

    def count(self, rows: Rows) -> int:
        return self.ends(rows).bit_count()

    def numbers(self, rows: Rows) -> Iterator[int]:
        """The calls that have one of the rows."""
        ends = self.ends(rows)
        while ends:
            lowest = ends & -ends
            yield self._call_at[lowest.bit_length() - 1]
            ends ^= lowest

    def distinct(self, numbers: Iterable[int]) -> int:
        """How many of these calls differ in their arguments."""
        return len({self.calls[number].text for number in numbers})

    def column(self, name: Hashable) -> Column:
        """`name` is a subject, or else a fact."""
        if name not in self._columns:
            values: dict[str, Rows] = defaultdict(int)
            present = undecided = 0
            is_path = isinstance(name, Subject) and Move.PATH in name.steps
            for rows, found in self._cells(name):
                for value in found:
                    if isinstance(value, Undecided):
                        undecided |= rows
                    elif value is not None:
                        values[as_written(value) if is_path else text_of(value)] |= rows
                        present |= rows
            self._columns[name] = Column(values, present, undecided if self._doubt_counts else 0)
        return self._columns[name]

    def index(self, name: Hashable, keys: Keys | None) -> Mapping[str, Rows]:
        if keys is None:
            return self.column(name).values
        if (name, keys) not in self._indexes:
            index = self._indexes[name, keys] = defaultdict(int)
            for value, rows in self.column(name).values.items():
                for key in keys(value):
                    index[key] |= rows
        return self._indexes[name, keys]

    def where(
        self, name: Hashable, holds: Callable[[str], object], keys: Keys | None = None
    ) -> Rows:
        found = 0
        for value, rows in self.index(name, keys).items():
            if holds(value):
                found |= rows
        return found

    def ordered(self, name: Hashable, within: Rows, sign: int) -> list[float]:
        """The column's numbers in these rows, each times `sign`, from the lowest."""
        numbers, rows, _ = self._scale(name, sign)
        if within == self.rows:
            return numbers
        return [number for number, own in zip(numbers, rows, strict=True) if own & within]

    def beyond(self, name: Hashable, sign: int, bound: float, *, or_at: bool) -> Rows:
        """The rows whose value times `sign` is past the bound, or is no number."""
        numbers, _, from_here = self._scale(name, sign)
        return from_here[(bisect_left if or_at else bisect_right)(numbers, bound)]

    def _scale(self, name: Hashable, sign: int) -> tuple[list[float], list[Rows], list[Rows]]:
        if (name, sign) not in self._scales:
            values = self.column(name).values.items()
            cells = sorted((sign * n, rows) for v, rows in values if (n := finite(v)) is not None)
            rows = [own for _, own in cells]
            others = self.where(name, lambda value: finite(value) is None)
            from_here = list(accumulate(reversed(rows), or_, initial=others))[::-1]
            self._scales[name, sign] = [number for number, _ in cells], rows, from_here
        return self._scales[name, sign]

    def rare(self, name: Hashable, keys: Keys | None, within: Rows) -> int:
        """How many values only one run has. It says how often a new one turns up."""
        if (name, keys, within) not in self._rare:
            found = filter(None, (rows & within for rows in self.index(name, keys).values()))
            self._rare[name, keys, within] = sum(
                1 for rows in found if not rows & ~self._draws[self._call_at[rows.bit_length() - 1]]
            )
        return self._rare[name, keys, within]

    def _cells(self, name: Hashable) -> Iterator[tuple[Rows, Sequence[Json]]]:
        calls = zip(self.spans, self.calls, strict=True)
        if not isinstance(name, Subject):
            return ((rows, one.facts.get(name, ())) for rows, one in calls)
        steps, depth = direct_steps(name), len(self.scope)
        is_of_record = steps[:depth] == self.scope and steps[depth:] != (Move.LEN,)
        if depth and name.root is None and is_of_record:
            if isinstance(steps[depth - 1], Move) and steps[depth + 1 :] in ((), (Move.EACH,)):
                return ((row, _field(node.value, steps[depth])) for row, _, node in self._records)
            return ((row, read.scalars(node, steps, depth)) for row, read, node in self._records)
        root = name.root if isinstance(name.root, Variable) else None
        return ((rows, one.reading.scalars(one.reading.root(root), steps)) for rows, one in calls)


@lru_cache(maxsize=1 << 16, typed=True)
def finite(value: Json) -> float | None:
    number = None if isinstance(value, bool) else number_of(value)
    return float(number) if number is not None and -1e300 < number < 1e300 else None


def _field(record: Json, name: object) -> Sequence[Json]:
    """The values of a view's field. It needs no walk, and most columns are such fields."""
    value = record.get(name) if isinstance(record, dict) else record
    return value if isinstance(value, list) else (value,)


def as_written(path: str) -> str:
    """A resolved path, relative again if it came from the working or the home folder."""
    path = path.replace(_FOLDERS["cwd"] + "/", "").replace(_FOLDERS["cwd"], ".")
    return path.replace(_FOLDERS["home"], "~").replace("/\0/\0", "..").replace("/\0", "../..")
