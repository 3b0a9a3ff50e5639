"""A tree that narrows a library down to the few rules that could block a call.

Each branch sorts its rules by one of their needs. What a call meets leads to a smaller branch,
which sorts by the next need, and is built when a call first reaches it.
"""

from __future__ import annotations

import marshal
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from scarc.gate.literals import literal_search
from scarc.gate.needs import BETWEEN, EQUALS, HOLDS, PRESENT, subject_at
from scarc.gate.plan import PendingRule, Plan, make_plan
from scarc.rules.model import Move, Subject, direct_steps
from scarc.rules.reading import Reading
from scarc.rules.values import Json, Undecided, number_of, text_of, truth_of

Lookup: TypeAlias = Callable[[Json], "Iterable[Branch] | None"]

_MOST_DIRECT = 32  # past this, it is quicker to go by the arguments that the call has


class Branch:
    """`ready` are the rules to evaluate.

    `direct` has a name and two lookups for each need, if all are on a few arguments' own values.
    """

    __slots__ = ("_by_argument", "_elsewhere", "_entries", "direct", "ready")

    def __init__(self, entries: list[PendingRule] | bytes) -> None:
        self._entries = entries
        self.ready: list[int] | None = None

    def entries(self) -> list[PendingRule]:
        """A snapshot keeps them packed, as one call reaches few of its branches."""
        return marshal.loads(self._entries) if isinstance(self._entries, bytes) else self._entries

    def build(self, plan: Plan | None = None) -> list[int]:
        """Two threads may both build: they get equal results, and `ready` is set last."""
        ready, tables = plan or make_plan(self.entries())
        by_argument: dict[str, list[_Probe]] = {}
        elsewhere: list[_Probe] = []
        for (kind, address), table in tables.items():
            probe = _Probe(subject_at(address), kind, table)
            first, *rest = probe.subject.steps or (None,)
            # `len` is the one view that gives something for an absent argument.
            if probe.subject.root or not isinstance(first, str) or Move.LEN in rest:
                elsewhere.append(probe)
            else:
                by_argument.setdefault(first, []).append(probe)
        self._by_argument, self._elsewhere = by_argument, elsewhere
        is_direct = not elsewhere and all(len(address) == 2 for _, address in tables)
        direct = [(name, p.of_text, p.of_other) for name in by_argument for p in by_argument[name]]
        self.direct = direct if is_direct and len(direct) <= _MOST_DIRECT else None
        self.ready = ready
        return ready

    def cut_short(self) -> Branch:
        """A branch that asks nothing more, and gives all of this one's rules."""
        return Branch([(number, ()) for number, _ in self.entries()])

    def reached_by(self, reading: Reading) -> set[Branch]:
        """The branches below this one that a call leads to."""
        arguments = reading.arguments.value
        names = self._by_argument if isinstance(arguments, Undecided) else arguments
        reached: set[Branch] = set()
        for name in names:
            for probe in self._by_argument.get(name, ()):
                probe.follow(reading, reached)
        for probe in self._elsewhere:
            probe.follow(reading, reached)
        return reached


class _Probe:
    __slots__ = ("_branches", "_steps", "_undecided", "of_other", "of_text", "subject")

    def __init__(self, subject: Subject, kind: int, table: dict[Any, list[PendingRule]]) -> None:
        self.subject, self._steps = subject, direct_steps(subject)
        shared = {id(entries): Branch(entries) for entries in table.values()}
        self._branches = {value: shared[id(entries)] for value, entries in table.items()}
        self._undecided: Branch | None = None
        self.of_text, self.of_other = _LOOKUPS[kind](self._branches)

    def follow(self, reading: Reading, reached: set[Branch]) -> None:
        for scalar in reading.every_value(self.subject.root, self._steps):  # type: ignore[arg-type]
            if isinstance(scalar, Undecided):
                if self._undecided is None:
                    below = [branch.entries() for branch in {*self._branches.values()}]
                    self._undecided = Branch([*{id(e): e for part in below for e in part}.values()])
                reached.add(self._undecided)
                return
            if found := (self.of_text if type(scalar) is str else self.of_other)(scalar):
                reached.update(found)


def _equality_lookups(branches: dict[Any, Branch]) -> tuple[Lookup, Lookup]:
    """Truths are filed under 1 and 0, which equal them as keys."""
    as_it_is = {value: (branch,) for value, branch in branches.items()}.get
    are_texts = {isinstance(value, str) for value in branches}

    def in_every_reading(scalar: Json) -> Iterable[Branch]:
        readings = {text_of(scalar), number_of(scalar), truth_of(scalar)}
        return [branches[reading] for reading in readings if reading in branches]

    return (
        in_every_reading if False in are_texts else as_it_is,
        in_every_reading if True in are_texts else as_it_is,
    )


def _literal_lookups(branches: dict[Any, Branch]) -> tuple[Lookup, Lookup]:
    search = literal_search(branches)
    return search, lambda scalar: search(text_of(scalar))


def _presence_lookups(branches: dict[Any, Branch]) -> tuple[Lookup, Lookup]:
    return lambda text: branches.values(), lambda other: branches.values()


def _range_lookups(branches: dict[Any, Branch]) -> tuple[Lookup, Lookup]:
    """Ranges are sorted by their lower ends, and a tree over them holds the highest upper ends."""
    ranges = sorted(branches)
    ordered = [branches[bounds] for bounds in ranges]
    lows = [low for low, _ in ranges]
    size = 1 << (len(ranges) - 1).bit_length()
    highest = [float("-inf")] * size + [high for _, high in ranges]
    highest += [float("-inf")] * (2 * size - len(highest))
    for place in range(size - 1, 0, -1):
        highest[place] = max(highest[2 * place], highest[2 * place + 1])
    reach = [float("-inf")]  # the highest upper end among the first so many ranges
    for _, high in ranges:
        reach.append(max(reach[-1], high))

    def lookup(scalar: Json) -> Iterable[Branch] | None:
        number = scalar if type(scalar) is int else number_of(scalar)
        if number is None:
            return branches.values()
        begun = bisect_right(lows, number)
        if not begun or reach[begun] < number:
            return None
        if reach[begun - 1] < number:
            return (ordered[begun - 1],)
        found = []
        pending = [(1, 0, size)]
        while pending:
            place, first, width = pending.pop()
            if first < begun and highest[place] >= number:
                if width == 1:
                    found.append(ordered[first])
                else:
                    width //= 2
                    pending += (2 * place, first, width), (2 * place + 1, first + width, width)
        return found

    return lookup, lookup


_LOOKUPS = {
    EQUALS: _equality_lookups,
    HOLDS: _literal_lookups,
    BETWEEN: _range_lookups,
    PRESENT: _presence_lookups,
}
