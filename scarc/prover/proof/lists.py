"""What holds between listings, their counts and their elements. Proofs rely on each statement.

Whether one listing is within another is itself proved, about one element.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice, permutations
from typing import TypeAlias

from scarc.prover.proof.cells import Cell, Fact, cell_for
from scarc.prover.proof.checks import FALSE, TRUE, UNDECIDED, Check, Demand, check_for
from scarc.prover.proof.elements import Standing, standing_wishes
from scarc.prover.proof.formula import (
    AnyOf,
    Claim,
    Formula,
    disjunction,
    has_at_least,
    holding,
    leaves,
    named_in,
    negated,
)
from scarc.prover.proof.scalars import Guess
from scarc.prover.proof.search import Case, possible_cases
from scarc.prover.proof.subjects import SOME_ELEMENT, Listing, is_set, listings, names_an_element
from scarc.rules.alternatives import first_either
from scarc.rules.comparison import is_path
from scarc.rules.evaluator import applies
from scarc.rules.model import (
    ORDER_OPS,
    Move,
    Op,
    Past,
    Predicate,
    Step,
    Subject,
    Sum,
    Test,
    Variable,
    subjects_in,
    uses_element,
)

Tools: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]]

_ANY_LIST = Subject((), Variable("some list"))


class Search:
    """`possible_cases`, with the statements of this module.

    Calls with no outcome are counted or left out for each TOOLS apart. `own` are the TOOLS of the
    rule that is to block, whose choices may be any. Other rules block under any choice, so each
    other TOOLS is taken to choose as the most like of those does.
    """

    def __init__(self, own: Iterable[Past], guess: Guess, deadline: float) -> None:
        self._own = sorted({(past.tools, past.tool_patterns) for past in own})
        self._guess, self.deadline = guess, deadline
        self._possible: dict[tuple[Standing, ...], bool] = {}

    def cases(self, formulas: Sequence[Formula]) -> Iterator[Case]:
        """Raises TooHard."""
        return possible_cases([*formulas, *self._lemmas(formulas)], self._guess, self.deadline)

    def is_possible(self, *standings: Standing) -> bool:
        """False only if no element of the first listing's base can have all these standings."""
        first = standings[0][0]
        # An operand is read as a path beside `path(x)`, and not beside the `.` of its filter.
        if is_set(first.base) or is_path(first.base):
            return True
        if standings not in self._possible:
            formulas = _about_an_element(standings)
            self._possible[standings] = next(self.cases(formulas), None) is not None
        return self._possible[standings]

    def empty_listings(self, condition: Predicate) -> Iterator[Subject]:
        """Those in which no element can surely be. Raises TooHard."""
        for subject in dict.fromkeys(subjects_in(condition)):
            for listing, _ in listings(subject):
                # Of a list that is an element's, or one of several, nothing is assumed.
                is_own = uses_element(listing.base) or first_either(listing.base)
                tried = listing._replace(base=_ANY_LIST) if is_own else listing
                if listing.filters and not self.is_possible((tried, TRUE)):
                    yield listing.subject

    def _lemmas(self, formulas: Sequence[Formula]) -> Iterator[Formula]:
        uses: dict[Listing, set[int]] = {}
        checks: dict[Cell, dict[Check, None]] = {}
        mentioned: dict[Fact | Cell, None] = {}
        for leaf in (leaf for formula in formulas for leaf in leaves(formula)):
            if isinstance(leaf, Fact):
                mentioned[leaf] = None
            elif not (leaf.cell.is_plain or leaf.cell.is_set):
                checks.setdefault(leaf.cell, {})[leaf.demand.check] = None
                mentioned[leaf.cell] = None
        for listing, index in (use for one in mentioned for use in _listings_used(one)):
            uses.setdefault(listing, set()).update(index)
        for total in dict.fromkeys(term for cell in checks for term in _terms(cell)):
            yield from _about_a_sum(total)
        for listing, indexes in uses.items():
            yield from _about_one(listing, sorted(indexes))
        for inner, outer in permutations(uses, 2):
            if self._has_all_of_base(outer, inner):
                yield from self._between(inner, outer, checks)

    def _has_all_of_base(self, outer: Listing, inner: Listing) -> bool:
        if outer.past is None or inner.past is None or outer.source != inner.source:
            return outer.base == inner.base
        return (
            set(inner.past.tool_patterns) <= set(outer.past.tool_patterns)
            or "*" in outer.past.tool_patterns
        ) and (
            all(applies(outer.past, tool) for tool in inner.past.tools)
            and self._chooser(outer.past) == self._chooser(inner.past)
        )

    def _chooser(self, past: Past) -> Tools | None:
        names = {*past.tools, *past.tool_patterns}

        def distance(own: Tools) -> tuple[bool, int, int]:
            own_names = {*own[0], *own[1]}
            is_another = own != (past.tools, past.tool_patterns)
            return is_another, -len(names & own_names), len(names ^ own_names)

        return min(self._own, key=distance, default=None)

    def _between(
        self, inner: Listing, outer: Listing, checks: dict[Cell, dict[Check, None]]
    ) -> Iterator[Formula]:
        if not self.is_possible((inner, TRUE), (outer, FALSE | UNDECIDED)):
            yield AnyOf((negated(has_at_least(inner.subject, 1)), has_at_least(outer.subject, 1)))
            yield from _no_longer(inner, outer, checks)
        if not self.is_possible((inner, UNDECIDED), (outer, FALSE)):
            doubts = Fact("undecided", inner.subject, False), Fact("undecided", outer.subject)
            may_be_sure = self.is_possible((inner, UNDECIDED), (outer, TRUE))
            yield AnyOf((*doubts, *[has_at_least(outer.subject, 1)] * may_be_sure))


@lru_cache(maxsize=16384)
def _listings_used(user: Fact | Cell) -> list[tuple[Listing, list[int]]]:
    """Each with the index, if any, that follows it."""
    return [
        (listing, [step for step in rest[:1] if type(step) is int])
        for subject in ([user.subject] if isinstance(user, Fact) else _terms(user))
        for listing, rest in listings(subject)
        if not names_an_element(rest) and not is_set(listing.base)
    ]


@lru_cache(maxsize=4096)
def _about_an_element(standings: tuple[Standing, ...]) -> list[Formula]:
    """Under each pick the element has another index, and is as readable as under the others."""
    listing = standings[0][0]
    first = listing.element(SOME_ELEMENT)
    elements = {first: None}

    def place(steps: tuple[Step, ...], pick: int) -> Subject:
        elements[listing.element(SOME_ELEMENT + pick)] = None
        return listing.element(SOME_ELEMENT + pick).then(*steps)

    formulas = [wish.formula for wish in standing_wishes(standings, place)]
    if listing.past and listing.is_of_calls:
        formulas.append(holding(named_in(listing.past, first.then("tool")), True))
    may_be_unsure = listing.past is not None and not listing.is_of_calls
    for element in elements:
        doubts = cell_for(element).doubts
        formulas += map(negated, doubts[:1] if may_be_unsure else doubts)
    parts: list[tuple[Step, ...]] = [(), *[("args",), ("result",)] * listing.is_of_calls]
    for one, other in permutations(elements, 2) if listing.past else ():
        for part in parts:
            pair = Fact("undecided", one.then(*part), False), Fact("undecided", other.then(*part))
            formulas.append(AnyOf(pair))
    return formulas


def _about_one(listing: Listing, indexes: list[int]) -> Iterator[Formula]:
    whole = listing.subject
    doubt = Fact("undecided", whole)
    if listing.past is None:
        for cause in cell_for(listing.base).doubts:
            yield AnyOf((negated(cause), doubt))
        return
    for index in indexes:
        lack = Fact("lacking", whole.then(index))
        is_long_enough = has_at_least(whole, index + 1 if index >= 0 else -index)
        yield AnyOf((Fact("undecided", whole.then(index), False), doubt))
        yield AnyOf((negated(lack), negated(doubt)))
        yield AnyOf((negated(lack), negated(is_long_enough)))
        yield AnyOf((is_long_enough, lack, Fact("undecided", whole.then(index))))


def _about_a_sum(total: Subject) -> Iterator[Formula]:
    """A sum over a list of the run is 0 while that list is empty."""
    part = total.root.part if isinstance(total.root, Sum) else None
    for listing, rest in islice(listings(part), 1) if part else ():
        if listing.past and rest and isinstance(rest[0], str):
            may_have_one = holding(Test(listing.base, "exists"), False)
            yield disjunction([may_have_one, holding(Test(total, "==", 0), True)])


def _terms(cell: Cell) -> dict[Subject, Fraction]:
    return {} if cell.test else dict(cell.total or [(cell.subject, Fraction(1))])


def _no_longer(
    inner: Listing, outer: Listing, checks: dict[Cell, dict[Check, None]]
) -> Iterator[Formula]:
    """Two totals that differ only in which of the two listings they count are in order too."""
    fewer, more = inner.subject.then(Move.LEN), outer.subject.then(Move.LEN)
    for cell, other in permutations(checks, 2):
        terms = _terms(cell)
        if fewer not in terms or more in terms:
            continue
        if {more if term == fewer else term: by for term, by in terms.items()} == _terms(other):
            low, high = (cell, other) if terms[fewer] > 0 else (other, cell)
            for check in dict.fromkeys(_bounds([*checks[cell], *checks[other]])):
                start, end = (low, high) if check.op[0] == ">" else (high, low)
                for allowed in (TRUE, TRUE | UNDECIDED)[: 2 if check.variable else 1]:
                    demand = Demand(check, allowed)
                    yield AnyOf((negated(Claim(start, demand, "one")), Claim(end, demand, "one")))


def _bounds(checks: Iterable[Check]) -> Iterator[Check]:
    ops: tuple[Op, ...] = (">", ">=")
    for check in checks:
        if check.op in ORDER_OPS:
            yield check
        elif check.is_numeric:
            yield from (check_for(op, number) for number in check.constants for op in ops)
