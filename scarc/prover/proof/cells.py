"""The values that formulas are about, and the facts that make them undecided.

A subject with no `[*]` is one scalar, and one with `[*]` a set of them. What makes many subjects
undecided at once (broken arguments, a missing `$NAME`, unreadable SQL, a doubtful element) is a
fact of its own, and the subjects that it makes undecided count as absent. The `len` of a listing
is then the number of elements that are surely in it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, assert_never
from weakref import WeakValueDictionary

from scarc.prover.proof.amounts import Total
from scarc.prover.proof.domains import ALWAYS_SUPPLIED, NUMBER, Domain, domain_of
from scarc.prover.proof.subjects import Listing, is_plain, is_set, listings
from scarc.rules.model import (
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Now,
    Past,
    Step,
    Subject,
    Sum,
    Test,
    Variable,
)
from scarc.rules.views import PARSING_VIEWS, field_at, views_after_key

POSSIBLE = "possible "  # begins the key of a set that stands for an unreadable field's candidates

_ALWAYS_DECIDED = ("tool", "step", "error", "same")  # of an earlier call


class TooHard(Exception):
    """The prover gives up, and the answer is unknown."""


class Fact(NamedTuple):
    """Something that is so of a call, or is not.

    `undecided` is about a root, a view's result, a listing, an element of one, or an earlier
    call's arguments or result; `unreadable` about one shell command; `lacking` about an element
    of a list of the run; and `too long` about a term of an amount.
    """

    kind: Literal["undecided", "unreadable", "present", "lacking", "too long"]
    subject: Subject
    holds: bool = True


class Cell:
    """Made by the functions below, so that equal values have one cell.

    Most are a subject's value. Others are a `total`, or what a `test` finds: its outcome, or for
    an order test the difference of its sides. Their `subject` is the first that they read.
    """

    def __init__(self, subject: Subject, domain: Domain, is_set: bool = False) -> None:
        self.subject, self.domain, self.is_set = subject, domain, is_set
        self.is_plain = False
        self.doubts: tuple[Fact, ...] = ()
        # That some command it reads is unreadable, and all that its values may then be.
        self.unreadable: Fact | None = None
        self.candidates: Subject | None = None
        self.total: Total | None = None
        self.test: Test | None = None

    @property
    def lack(self) -> Fact | None:
        """The doubt, if there is one, under which it does not exist."""
        first = self.doubts[0] if self.doubts else None
        is_name = first and not first.subject.steps and isinstance(first.subject.root, Variable)
        return first if first and (is_name or first.kind == "lacking") else None


_cells: WeakValueDictionary[object, Cell] = WeakValueDictionary()


def _one_for(key: object, make: Callable[[], Cell]) -> Cell:
    return _cells.get(key) or _cells.setdefault(key, make())


def cell_for(subject: Subject) -> Cell:
    """`lower(x)` has the cell of `x`. Raises TooHard."""
    while subject.steps[-1:] == (Move.LOWER,):
        subject = Subject(subject.steps[:-1], subject.root)

    def make() -> Cell:
        doubts, has_others = _doubts(subject)
        domain = domain_of(subject)._replace(may_be_undecided=has_others)
        cell = Cell(subject, domain, is_set(subject))
        cell.doubts, cell.is_plain = doubts, is_plain(subject)
        cell.unreadable, cell.candidates = _candidates(subject)
        if cell.unreadable and not is_set(cell.unreadable.subject):
            cell.doubts = tuple(dict.fromkeys([*doubts, cell.unreadable]))
        return cell

    return _one_for(subject, make)


def total_cell(total: Total) -> Cell:
    """Always a number: a term that is none counts as 0. One term alone has its own cell."""
    if len(total) == 1 and total[0][1] == 1 and not isinstance(total[0][0].root, Arithmetic):
        return cell_for(total[0][0])
    cell = _one_for(total, lambda: Cell(total[0][0], NUMBER))
    cell.total = total
    return cell


def test_cell(test: Test, domain: Domain, is_set: bool) -> Cell:
    cell = _one_for((test, domain), lambda: Cell(test.subject, domain, is_set))
    cell.test = test
    return cell


def _doubts(subject: Subject) -> tuple[tuple[Fact, ...], bool]:
    """The facts that make the subject undecided, and whether it may be so without them."""
    root, steps = subject.root, subject.steps
    facts: list[Fact] = []
    has_others, rest = False, steps
    match root:
        case Now() | Sum() | Arithmetic():
            return (), True
        case Either() | Element():
            raise TooHard
        case Variable() | Past() | None:
            if found := [*listings(subject)]:
                listing, rest = found[-1]
                facts, has_others = _doubts_of_part(listing, rest)
            elif root not in ALWAYS_SUPPLIED:
                facts = [Fact("undecided", Subject((), root))]
        case _:
            assert_never(root)
    for at in range(len(steps) - len(rest), len(steps)):
        if (view := steps[at]) not in PARSING_VIEWS:
            continue
        end = at + 1
        while end < len(steps) and isinstance(steps[end], int):
            end += 1
        field = steps[end] if end < len(steps) else None
        if not isinstance(field, str) or Move.EACH in steps[:at]:
            return tuple(facts), True
        facts.append(Fact("undecided", Subject(steps[:end], root)))
        if (known := field_at((view, field))) and known.may_be_unreadable:
            facts.append(Fact("unreadable", Subject(steps[:end], root)))
    return tuple(facts), has_others or Move.TIME in rest


def _doubts_of_part(listing: Listing, rest: tuple[Step, ...]) -> tuple[list[Fact], bool]:
    if is_set(listing.base):
        return [], True
    if not rest or not isinstance(rest[0], int):
        return [Fact("undecided", listing.subject)], rest[:1] != (Move.LEN,)
    element = listing.subject.then(rest[0])
    if listing.past is None:
        return [Fact("undecided", element)], True
    facts = [Fact("lacking", element), Fact("undecided", element)]
    field = rest[1] if len(rest) > 1 else None
    if listing.is_of_calls and field in ("args", "result"):
        return [*facts, Fact("undecided", element.then(field))], False
    return facts, listing.is_of_calls and field not in _ALWAYS_DECIDED


def _candidates(subject: Subject) -> tuple[Fact | None, Subject | None]:
    steps, views = subject.steps, views_after_key(subject.steps)
    if views is None:
        return None, None
    at = max(at for at, step in enumerate(steps) if isinstance(step, str))
    field = field_at([step for step in steps[: at + 1] if not isinstance(step, Filter)])
    if field is None or not field.candidates:
        return None, None
    possible = Subject((*steps[:at], POSSIBLE + field.candidates, Move.EACH, *views), subject.root)
    return Fact("unreadable", Subject(steps[:at], subject.root)), possible
