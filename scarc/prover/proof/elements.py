"""That one element is surely in a listing, is doubtful there, or is not in it.

A filter keeps an element if some pick inside it will do. So each filter that must keep it gets a
pick of its own, and one that must not is held against all of those picks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import TypeAlias, cast

from scarc.prover.proof.checks import FALSE, TRUE, UNDECIDED
from scarc.prover.proof.formula import Wish
from scarc.prover.proof.subjects import Listing
from scarc.rules.model import (
    AnyPart,
    Element,
    Move,
    Predicate,
    Step,
    Subject,
    Test,
    all_of,
    any_of,
    map_children,
    uses_element,
)

# A listing, and the outcomes that an element's being in it may have: a range of them.
Standing: TypeAlias = tuple[Listing, int]
# For the steps from an element and the number of a pick, the subject that they then lead to.
Placing: TypeAlias = Callable[[tuple[Step, ...], int], Subject]

_IS_SURE = Test(Subject((Move.LEN,), Element()), ">=", 0)  # what an unsupplied result gives is not
_WITHOUT_LISTS = ("tool", "error", "time", "step", "same")
_MOST_MIXED_PICKS = 24


def standing_wishes(standings: Sequence[Standing], place: Placing) -> Iterator[Wish]:
    """What an element of these standings meets. The listings have one source."""
    first = standings[0][0]
    kept = dict.fromkeys(
        (predicate, allowed == TRUE)
        for listing, allowed in standings
        if not allowed & FALSE
        for predicate in _predicates(listing)
    )
    owners = [*dict.fromkeys(one for one in kept if one[0] != _IS_SURE)]
    parts: dict[object, None] = {}

    def note(steps: tuple[Step, ...]) -> Subject:
        parts[_picked_part(first, steps)] = None
        return Subject(())

    for listing, _ in standings:
        with_element(all_of(*_predicates(listing)), note)
    parts.pop(None, None)

    def under(predicate: Predicate, pick: int, part: object = None, its_pick: int = 0) -> Predicate:
        def placed(steps: tuple[Step, ...]) -> Subject:
            own = _picked_part(first, steps)
            return place(steps, 0 if own is None else its_pick if own == part else pick)

        return with_element(predicate, placed)

    for one in kept:
        yield Wish(under(one[0], owners.index(one) if one in owners else 0), one[1])
    picks = range(max(len(owners), 1))
    pairs = permutations(picks, 2) if len(parts) > 1 and () not in parts else ()
    mixed = [(pick, part, other) for pick, other in pairs for part in parts][:_MOST_MIXED_PICKS]
    for listing, allowed in standings:
        if not allowed & TRUE:
            tried = [
                dict.fromkeys([*(under(one, p) for p in picks), *(under(one, *m) for m in mixed)])
                for one in _predicates(listing)
            ]
            yield Wish(all_of(*(any_of(*one) for one in tried)), bool(allowed & UNDECIDED), False)


def _predicates(listing: Listing) -> list[Predicate]:
    is_seen = listing.past is not None and not listing.is_of_calls
    return [*(step.predicate for step in listing.filters), *[_IS_SURE] * is_seen]


def _picked_part(listing: Listing, steps: tuple[Step, ...]) -> tuple[Step, ...] | None:
    """The part of an element that holds the lists on this way, if it can have any.

    Two keys of an object are picked apart. An element of the call's own may itself be a list.
    """
    if steps[:1] == (Move.LEN,) or (listing.is_of_calls and steps and steps[0] in _WITHOUT_LISTS):
        return None
    size = 2 if listing.is_of_calls and steps[:1] == ("args",) else 1
    has_keys = [*map(type, steps[:size])] == [str] * size
    return steps[:size] if listing.past and has_keys else ()


def with_element(part: AnyPart, place: Callable[[tuple[Step, ...]], Subject]) -> AnyPart:
    """The inside of a filter, with a subject in place of each way from its `.`."""
    if not uses_element(part):
        return part
    if not isinstance(part, Subject):
        return map_children(part, lambda child: with_element(child, place))
    if isinstance(part.root, Element):
        return cast(AnyPart, place(part.steps))
    start = map_children(Subject((), part.root), lambda child: with_element(child, place))
    return cast(AnyPart, start.then(*part.steps))
