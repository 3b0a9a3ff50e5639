"""Plans: which elements one source has, and how each stands to each listing of that source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple, TypeAlias

from scarc.prover.proof.cells import Fact, cell_for
from scarc.prover.proof.checks import FALSE, TRUE, UNDECIDED, Demand
from scarc.prover.proof.relations import steps_after
from scarc.prover.proof.scalars import landmarks
from scarc.prover.proof.search import Case
from scarc.prover.proof.subjects import Listing, listings
from scarc.rules.model import Either, Move, Predicate, Subject, Sum, subjects_in

_SEQUENCES = 3000  # of each length
_SIZES = 6
_LONGEST = 2000  # elements


class Kind(NamedTuple):
    """An element's tool, and its standing in each listing. A split one has a list in a field."""

    tool: str
    standings: tuple[int, ...]
    is_split: bool = False


Groups: TypeAlias = tuple[tuple[Kind, int], ...]  # how many of each kind, in turn
Plan: TypeAlias = Groups | None  # None is for no list at all
_Ends: TypeAlias = tuple[frozenset[int], ...]  # of each listing: 0, -1, both or neither


class Member(NamedTuple):
    """Like elements in a listing, which begin at `start` among all of its source's."""

    start: int
    size: int
    is_sure: bool


def members_of(plan: Plan, at: int) -> list[Member] | None:
    if plan is None:
        return None
    members, start = [], 0
    for kind, size in plan:
        if kind.standings[at] != FALSE:
            members.append(Member(start, size, kind.standings[at] == TRUE))
        start += size
    return members


def sure_count(members: list[Member] | None) -> int:
    return sum(one.size for one in members or () if one.is_sure)


def is_doubtful(members: list[Member] | None) -> bool:
    return members is None or not all(one.is_sure for one in members)


def fitting_plans(
    found: Sequence[Listing],
    conditions: Sequence[Predicate],
    cases: Sequence[Case],
    kinds: Callable[[], Sequence[Kind]],
) -> Iterator[Plan]:
    """Those that agree with what some case says of the listings, the plainest first."""
    outlines = {tuple(_outline(case, one) for one in found) for case in cases}

    def fits(plan: Plan) -> bool:
        each = [members_of(plan, at) for at in range(len(found))]
        return any(all(map(_Outline.allows, outline, each)) for outline in outlines)

    if fits(()):
        yield ()
    ends = _ends_read(found, conditions)
    groups = tuple(product(kinds(), _sizes(found, cases) if ends is None else [1]))
    for length in (1, 2, 3):
        yield from filter(fits, _sequences(groups, length, ends))
        if length == 1 and found[0].past is None and fits(None):
            yield None


@lru_cache(maxsize=64)
def _sequences(groups: Groups, length: int, ends: _Ends | None) -> list[Groups]:
    plans: Iterable[Groups] = islice(product(groups, repeat=length), _SEQUENCES)
    if ends is not None and length > 1:
        plans = (plan for plan in plans if not _has_spare_element(plan, ends))
    return sorted(plans, key=_oddness)


class _Outline(NamedTuple):
    """What a case asks of a listing: of its count, and whether it has a doubtful element."""

    demands: frozenset[Demand] = frozenset()
    is_doubtful: bool | None = None

    def allows(self, members: list[Member] | None) -> bool:
        count = sure_count(members)
        return self.is_doubtful in (None, is_doubtful(members)) and all(
            demand.is_met(count) for demand in self.demands
        )


def _outline(case: Case, listing: Listing) -> _Outline:
    if isinstance(listing.base.root, Either):
        return _Outline()
    demands = case.common.get(cell_for(listing.subject.then(Move.LEN)), frozenset())
    said = (so for so in (True, False) if Fact("undecided", listing.subject, so) in case.facts)
    return _Outline(demands, next(said, None))


def _ends_read(found: Sequence[Listing], conditions: Sequence[Predicate]) -> _Ends | None:
    """None if more is read of the listings than their ends, and whether they have an element."""
    ends: dict[Listing, set[int]] = {listing: set() for listing in found}
    for subject in {one for condition in conditions for one in subjects_in(condition)}:
        is_summed = isinstance(subject.root, Sum)
        read: Subject = subject.root.part if isinstance(subject.root, Sum) else subject
        for listing, rest in listings(read):
            if listing in ends and rest:
                if rest[0] not in (0, -1):
                    return None
                ends[listing].add(0 if rest[0] == 0 else -1)
            elif listing in ends and is_summed:
                return None
        unfiltered = None if found[0].past else steps_after(found[0].base, read)
        if unfiltered and (unfiltered[0] is Move.LEN or type(unfiltered[0]) is int):
            return None
    return tuple(map(frozenset, ends.values()))


def _has_spare_element(plan: Groups, ends: _Ends) -> bool:
    """Whether all tests would come out the same without one, which makes it a shorter plan's."""
    needed: set[int] = set()
    for at, read in enumerate(ends):
        standings = [kind.standings[at] for kind, _ in plan]
        held = [place for place, standing in enumerate(standings) if standing != FALSE]
        needed.update(held[end] for end in read if held)
        needed.update(
            standings.index(one) for one in (TRUE, UNDECIDED) if standings.count(one) == 1
        )
    return len(needed) < len(plan)


def _sizes(found: Sequence[Listing], cases: Sequence[Case]) -> list[int]:
    """The counts at which tests turn."""
    counts = {one.subject.then(Move.LEN) for one in found}
    demands = [
        demand
        for case in cases
        for cell, demand, _ in case.claims
        if not counts.isdisjoint(dict(cell.total or ()) or [cell.subject])
    ]
    near = {int(point) for point in landmarks(demands, counts=True)}
    return sorted({1, *(size for size in near if 1 < size <= _LONGEST)})[:_SIZES]


def _oddness(plan: Groups) -> tuple[int, int, int]:
    kinds = [kind for kind, _ in plan]
    doubtful = sum(1 for kind in kinds if UNDECIDED in kind.standings)
    return sum(1 for kind in kinds if kind.is_split), doubtful, sum(size for _, size in plan)
