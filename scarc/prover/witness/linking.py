"""Chooses values for the subjects that tests set against each other, and for times."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice, pairwise
from random import Random

from scarc.prover.proof.amounts import Total, exact, subjects_of, written
from scarc.prover.proof.cells import Cell, cell_for
from scarc.prover.proof.checks import EXAMPLE_FOLDERS, EXISTS, TRUE, Demand
from scarc.prover.proof.domains import TRUTH
from scarc.prover.proof.scalars import UNREADABLE, landmarks
from scarc.prover.proof.search import Case
from scarc.prover.witness.samples import values
from scarc.rules.comparison import pair_judge_for
from scarc.rules.context import EXAMPLE_NOW
from scarc.rules.model import Arithmetic, Move, Subject, Term, children
from scarc.rules.numbers import time_text
from scarc.rules.values import Json, number_of

_LAST_SECOND = 250 * 10**9  # ISO 8601 ends with the year 9999
_MOVES = 12
_NAMES = 4  # for one subject, so that it can differ from others
_THERE = Demand(EXISTS, TRUE)


def linked_values(case: Case, rng: Random | None) -> dict[Cell, Json]:
    if all(cell.is_plain for cell, _, _ in case.claims):
        return {}
    linker = _Linker(case, rng)
    linker.settle()
    if linker.spell_times():
        linker.settle()
    return linker.values


def as_time(seconds: Json) -> Json:
    """What `time` reads as this value."""
    if type(seconds) is int and 0 < seconds < _LAST_SECOND:
        return time_text(seconds)
    return "soon" if seconds is UNREADABLE else seconds


def _is_a_time(cell: Cell) -> bool:
    steps = cell.subject.steps
    return cell.domain.kind == "number" and steps[-1:] != ("step",)


class _Linker:
    """Starts from plain values, and makes the change that mends most until all claims are met."""

    def __init__(self, case: Case, rng: Random | None) -> None:
        self._case, self._rng = case, rng
        self._links = [
            one for one in case.common if one.total or (one.test and one.domain == TRUTH)
        ]
        self._reads = {link: [*dict.fromkeys(map(cell_for, _sides(link)))] for link in self._links}
        self._numeric = {cell for link in self._links if link.total for cell in self._reads[link]}
        times = (one for one in case.common if not (one.total or one.test) and _is_a_time(one))
        self._too_long = {
            cell_for(f.subject) for f in case.facts if f.kind == "too long" and f.holds
        }
        self._fixed: set[Cell] = set()
        self.values: dict[Cell, Json] = {}
        for cell in dict.fromkeys(chain(times, *self._reads.values(), self._too_long)):
            self.values[cell] = next(self._plain_values(cell), None)

    def spell_times(self) -> bool:
        """Where `x` is tested beside `time(x)`, the time decides. Says if there was such."""
        for cell, seconds in [*self.values.items()]:
            steps, root = cell.subject
            if (
                steps[-1:] == (Move.TIME,)
                and (text := cell_for(Subject(steps[:-1], root))) in self.values
            ):
                self.values[text] = as_time(seconds)
                self._fixed |= {cell, text}
        return bool(self._fixed)

    def _suits(self, cell: Cell, value: Json) -> bool:
        if cell.domain.kind == "count" and not (type(value) is int and value >= 0):
            return False
        if cell.domain.kind == "number" and isinstance(value, str | bool):
            return False
        return all(demand.is_met(value) for demand in self._case.common.get(cell, ()))

    def _plain_values(self, cell: Cell) -> Iterator[Json]:
        demands, rng = self._case.common.get(cell, frozenset()), self._rng
        usual: list[Json] = []
        if cell in self._too_long:
            usual = [math.inf, -math.inf]
        elif _is_a_time(cell):
            days = (int(p) // 86400 * 86400 for p in landmarks([*demands], counts=False))
            usual = [EXAMPLE_NOW, *(day + step for day in days for step in (0, -86400, 86400))]
        elif cell in self._numeric or cell.domain.kind in ("number", "count"):
            usual = [*([rng.randint(1, rng.choice([3, 99]))] if rng else []), 1, 2]
        elif cell.domain.kind == "scalar":
            keys = [step for step in cell.subject.steps if isinstance(step, str)]
            first = rng.randrange(1, 100) if rng else 1
            name = keys[-1].removesuffix("_id") if keys else "x"
            usual = [f"{name}{first + step}" for step in range(_NAMES)]
        guesses = values(cell.domain, [*demands, _THERE], EXAMPLE_FOLDERS, rng)
        yield from (v for v in chain(usual, guesses, [None, UNREADABLE]) if self._suits(cell, v))

    def settle(self) -> None:
        chance = self._rng or Random(0)
        latest = None
        for _ in range(_MOVES):
            broken = self._broken(self.values, self._links)
            if not broken:
                return
            link = chance.choice(broken) if self._rng else broken[0]
            moves = [
                (cell, value)
                for cell in self._reads[link]
                if cell not in self._fixed
                for value in self._mending(link, cell)
                if self._suits(cell, value) and self._is_met(link, self.values | {cell: value})
            ]
            if not moves:
                return
            if self._rng:
                chance.shuffle(moves)
            cell, value = min(moves, key=lambda move: self._cost(move[0], move[1], latest))
            self.values[cell], latest = value, cell

    def _cost(self, cell: Cell, value: Json, latest: Cell | None) -> tuple[int, bool, bool, bool]:
        """Best is a positive whole number, and to leave the clock alone."""
        changed = self.values | {cell: value}
        own = [link for link in self._links if cell in self._reads[link]]
        broken = len(self._broken(changed, own)) - len(self._broken(self.values, own))
        is_clock = _is_a_time(cell) and not cell.subject.steps
        is_odd = isinstance(value, int | float) and value <= 0
        return broken + (2 if cell is latest else 0), is_clock, is_odd, isinstance(value, float)

    def _broken(self, chosen: dict[Cell, Json], links: list[Cell]) -> list[Cell]:
        return [link for link in links if not self._is_met(link, chosen)]

    def _is_met(self, link: Cell, chosen: dict[Cell, Json]) -> bool:
        found: Json = None
        cells = self._reads[link]  # none, where two sums are compared as text
        if link.total:
            found = _total(link.total, chosen)
            found = float(found) if written(found) is None else written(found)
        elif cells and link.test and isinstance(right := link.test.operand, Subject):
            sides = _seen_as(link.subject, chosen[cells[0]]), _seen_as(right, chosen[cells[-1]])
            found = pair_judge_for(link.test, right)(*sides) is True
        return all(demand.is_met(found) for demand in self._case.common[link])

    def _mending(self, link: Cell, cell: Cell) -> Iterator[Json]:
        if link.total is None:
            others = [self.values[one] for one in self._reads[link] if one is not cell]
            yield from others
            yield from islice(self._plain_values(cell), _NAMES)
            for text in (one for one in others if isinstance(one, str)):
                yield from (f"{text}/x", f"{text}x", text.rpartition("/")[0] or "/")
            return
        start, next_one = (_total(link.total, self.values | {cell: n}) for n in (0, 1))
        if start == next_one:
            return
        checks = (demand.check for demand in self._case.common[link])
        limits = sorted({exact(one) for check in checks for one in check.constants})
        edges = [(limit - start) / (next_one - start) for limit in limits]
        steps = (0, 60, -60, 1, -1) if _is_a_time(cell) else (0, 1, -1)
        yield from (math.floor(edge) + step for step in steps for edge in edges)
        between = ((low + high) / 2 for low, high in pairwise(edges))
        yield from filter(None, map(written, chain(edges, between)))


def _sides(link: Cell) -> Iterator[Subject]:
    terms = children(link.test) if link.test else [term for term, _ in link.total or ()]
    return (one for term in terms if isinstance(term, Subject) for one in subjects_of(term))


def _seen_as(subject: Subject, value: Json) -> Json:
    is_lowered = subject.steps[-1:] == (Move.LOWER,) and isinstance(value, str)
    return value.lower() if is_lowered else value


def _total(total: Total, chosen: dict[Cell, Json]) -> Fraction:
    return sum((by * _amount(term, chosen) for term, by in total), Fraction(0))


def _amount(term: Term, chosen: dict[Cell, Json]) -> Fraction:
    if not isinstance(term, Subject):
        return exact(term)
    if isinstance(term.root, Arithmetic):
        first, *others = (_amount(part, chosen) for part in term.root.terms)
        for sign, other in zip(term.root.signs, others, strict=True):
            first = first * other if sign == "*" else first + (other if sign == "+" else -other)
        return first
    value = chosen[cell_for(term)]
    number = None if value is None or value is UNREADABLE else number_of(value)
    if number is None or not isinstance(number, int | float):
        return Fraction(0)
    return exact(max(min(number, 10**200), -(10**200)))
