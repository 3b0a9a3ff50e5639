"""Finds the ways in which formulas can hold together, by splitting cases.

Tests stay separate atoms, and only those on one subject ever meet in the solver.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scarc.prover.proof.cells import Cell, Fact, TooHard
from scarc.prover.proof.checks import EXISTS, FALSE, TRUE, UNDECIDED, Demand, check_for
from scarc.prover.proof.formula import (
    AllOf,
    AnyOf,
    Claim,
    Formula,
    conjunction,
    negated,
)
from scarc.prover.proof.relations import is_among, lemmas, operands_beside
from scarc.prover.proof.scalars import Demands, Guess, is_impossible, is_plainly_impossible

_NO_DEMANDS: Demands = frozenset()
_PRESENT = Demand(EXISTS, TRUE | UNDECIDED)
_DASHED = Demand(check_for("matches", "^-"), TRUE)


class Case:
    """Facts and claims that are taken to hold."""

    __slots__ = ("claims", "common", "facts", "some")

    def __init__(self, parent: Case | None = None) -> None:
        self.facts: dict[Fact, None] = dict(parent.facts) if parent else {}
        self.claims: dict[Claim, None] = dict(parent.claims) if parent else {}
        # What a cell's one value, or every value, must meet; and what some value must.
        self.common: dict[Cell, Demands] = dict(parent.common) if parent else {}
        self.some: dict[Cell, tuple[Demand, ...]] = dict(parent.some) if parent else {}

    def add(self, leaf: Fact | Claim) -> None:
        if isinstance(leaf, Fact):
            self.facts[leaf] = None
            return
        self.claims[leaf] = None
        cell, demand, reach = leaf
        if reach == "some":
            self.some[cell] = (*self.some.get(cell, ()), demand)
        else:
            self.common[cell] = self.common.get(cell, _NO_DEMANDS) | {demand}

    def rules_out(self, leaf: Fact | Claim) -> bool:
        if isinstance(leaf, Fact):
            return (leaf.kind, leaf.subject, not leaf.holds) in self.facts
        cell, demand, reach = leaf
        demands = self.common.get(cell, _NO_DEMANDS) | {demand}
        if reach != "every":
            return is_plainly_impossible(cell.domain, demands)
        wanted = self.some.get(cell, ())
        return any(is_plainly_impossible(cell.domain, demands | {one}) for one in wanted)

    def simplified(self, formula: Formula) -> Formula | bool:
        if isinstance(formula, Fact):
            return formula in self.facts or (not self.rules_out(formula) and formula)
        if isinstance(formula, Claim):
            if formula in self.claims:
                return True
            if self.rules_out(formula):
                return False
            return self.rules_out(negated(formula)) or formula  # type: ignore[arg-type]
        decisive = isinstance(formula, AnyOf)
        left: list[Formula] = []
        for part in formula.parts:
            found = self.simplified(part)
            if found is decisive:
                return decisive
            if not isinstance(found, bool):
                left += found.parts if isinstance(found, type(formula)) else [found]
        if len(left) > 1:
            return type(formula)(tuple(left))
        return left[0] if left else not decisive

    def is_impossible(self, guess: Guess) -> bool:
        """The thorough check, which may ask Z3."""
        sets = [cell for cell in self.common if cell.is_set]
        scalars = [(cell, demands) for cell, demands in self.common.items() if not cell.is_set]
        for cell, wanted in self.some.items():
            scalars += [(cell, self.common.get(cell, _NO_DEMANDS) | {one}) for one in wanted]
        return any(self._has_no_value(cell, demands, sets, guess) for cell, demands in scalars)

    def _has_no_value(self, cell: Cell, demands: Demands, sets: list[Cell], guess: Guess) -> bool:
        domain = cell.domain
        if is_impossible(domain, demands, guess):
            return True
        if not sets or not is_plainly_impossible(domain, demands | {Demand(EXISTS, FALSE)}):
            return False
        demands = demands.union([_PRESENT], *(self.common[s] for s in sets if is_among(cell, s)))
        operands = operands_beside(cell)
        if operands in self.common:
            ways = (self.common[operands], frozenset([_DASHED]))
            return all(is_impossible(domain, demands | way, guess) for way in ways)
        return is_impossible(domain, demands, guess)


class _Open(NamedTuple):
    """What is left of one of the given formulas."""

    origin: int
    formula: Formula


def possible_cases(formulas: Iterable[Formula], guess: Guess, deadline: float) -> Iterator[Case]:
    """Every call for which the formulas hold is in one of these. Raises TooHard."""
    whole = conjunction(formulas)
    given = whole.parts if isinstance(whole, AllOf) else (whole,)
    pending = [_Open(*pair) for pair in enumerate((*given, *lemmas(given)))]
    # Splitting first on what has failed before keeps unrelated choices from being multiplied.
    failures: Counter[int] = Counter()
    stack = [(Case(), pending, -1)]
    while stack:
        if time.thread_time() > deadline:
            raise TooHard
        parent, pending, latest = stack.pop()
        case = Case(parent)
        choices = _propagated(case, pending)
        if isinstance(choices, int) or case.is_impossible(guess):
            failures.update([latest, choices] if isinstance(choices, int) else [latest])
        elif not choices:
            yield case
        else:
            chosen = max(choices, key=lambda one: failures[one.origin])
            rest = [one for one in choices if one is not chosen]
            for branch in _branches(chosen.formula):
                stack.append((case, [_Open(chosen.origin, branch), *rest], chosen.origin))


def _branches(choice: Formula) -> tuple[Formula, Formula]:
    assert isinstance(choice, AnyOf)
    first, others = choice.parts[0], AnyOf(choice.parts[1:])
    return (AllOf((negated(first), others)) if isinstance(first, Fact | Claim) else others), first


def _propagated(case: Case, pending: list[_Open]) -> list[_Open] | int:
    """Adds all that is forced. Returns the open choices, or the origin of a contradiction."""
    while True:
        choices: list[_Open] = []
        is_stale = False
        stack = pending[::-1]
        while stack:
            origin, formula = stack.pop()
            found = formula if isinstance(formula, AllOf) else case.simplified(formula)
            if found is False:
                return origin
            if isinstance(found, AllOf):
                stack += [_Open(origin, part) for part in reversed(found.parts)]
            elif isinstance(found, AnyOf):
                choices.append(_Open(origin, found))
            elif found is not True:
                case.add(found)
                is_stale = is_stale or bool(choices)
        if not is_stale:
            return choices
        pending = choices
