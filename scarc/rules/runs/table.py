"""The rows that one run keeps for one plan, in groups by their keys."""

from __future__ import annotations

import marshal
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

from scarc.rules.numbers import add, subtract
from scarc.rules.values import Json, Number, Undecided, equality_class

if TYPE_CHECKING:
    from scarc.rules.runs.plans import Layout

# A table's id and layout, the keys, the place in the order, and the number or the element.
# A row with no keys at all (None) fits no group, and is tried on every query. It is JSON.
Row: TypeAlias = "tuple[str, Layout, Sequence[Json] | None, Json, Json]"
# An element behind eight bytes of its place, so that these sort in the order of the run.
Packed: TypeAlias = bytes
Matches: TypeAlias = Callable[[Json, Json], object]


class Table:
    """A group is a number, two lists for a window, a packed element, or a list of those."""

    __slots__ = ("_classes", "groups", "types", "ungrouped")

    def __init__(self) -> None:
        self.groups: dict[Json, Json] = {}
        self.ungrouped: list[Packed] = []
        self.types: tuple[type, ...] | None = None  # of the keys, while all rows agree on them
        self._classes: dict[object, list[Json]] | None = None

    def add(self, layout: Layout, keys: Sequence[Json] | None, place: Json, value: Json) -> None:
        if keys is None:
            insort(self.ungrouped, _pack(place, value))
            return
        groups = self.groups
        types = (type(keys[0]),) if len(keys) == 1 else tuple(map(type, keys))
        if types != self.types:
            self.types = None if groups or bool in types else _TYPES.setdefault(types, types)
        # `True` is 1 to a dict, and not to a rule.
        key = _key_of(keys) if self.types is None else keys[0] if len(keys) == 1 else tuple(keys)
        group = groups.get(key)
        if group is None and self._classes is not None:
            self._classes.setdefault(tuple(map(equality_class, keys)), []).append(key)
        if layout == "total":
            groups[key] = add(group, value) if group else value
        elif layout == "window":
            if group is None:
                groups[key] = [place], [0, value]
            else:
                _add_to_window(group, place, value)
        elif layout == "rows":
            insort(groups.setdefault(key, []), _pack(place, value))
        else:
            row = _pack(place, value)
            if group is None or (row > group) == (layout == "last"):
                groups[key] = row

    def groups_for(self, values: list[Json], matches: Sequence[Matches]) -> list[Json]:
        """The groups whose keys equal these values. A list is any one, and undecided is any."""
        if tuple(map(type, values)) == self.types:
            group = self.groups.get(values[0] if len(values) == 1 else tuple(values))
            return [] if group is None else [group]
        options = [value if type(value) is list else [value] for value in values]
        keys = [
            key
            for key in dict.fromkeys(self._candidates(options))
            if all(
                any(isinstance(one, Undecided) or fits(stored, one) for one in wanted)
                for stored, wanted, fits in zip(_keys_in(key), options, matches, strict=True)
            )
        ]
        return [self.groups[key] for key in keys]

    def _candidates(self, options: list[list[Json]]) -> Iterable[Json]:
        if any(isinstance(value, Undecided) for one in options for value in one):
            return self.groups
        if self._classes is None:  # most tables are never asked in another type than they hold
            self._classes = {}
            for key in self.groups:
                self._classes.setdefault(tuple(map(equality_class, _keys_in(key))), []).append(key)
        wanted = product(*(map(equality_class, one) for one in options))
        return [key for one in wanted for key in self._classes.get(one, ())]


_TYPES: dict[tuple[type, ...], tuple[type, ...]] = {}  # shared, as tables are many


def _key_of(keys: Sequence[Json]) -> Json:
    parts = tuple([frozenset([key]) if type(key) is bool else key for key in keys])
    return parts[0] if len(parts) == 1 else parts


def _keys_in(key: Json) -> list[Json]:
    parts = key if type(key) is tuple else (key,)
    return [True in part if type(part) is frozenset else part for part in parts]


def _add_to_window(group: tuple[list[Number], list[Number]], place: Number, value: Number) -> None:
    """The places in order, and the total before each. A call that finishes late is near the end."""
    places, totals = group
    if place >= places[-1]:
        places.append(place)
        totals.append(add(totals[-1], value))
        return
    at = bisect_right(places, place)
    places.insert(at, place)
    totals.insert(at + 1, totals[at])
    for later in range(at + 1, len(totals)):
        totals[later] = add(totals[later], value)


def within(group: tuple[list[Number], list[Number]], op: str, bound: Json) -> Number | None:
    """The total of the rows whose place is `op bound`, or None if there are none."""
    places, totals = group
    at = (bisect_right if op in (">", "<=") else bisect_left)(places, bound)
    if op[0] == "<":
        return totals[at] if at else None
    return subtract(totals[-1], totals[at]) if at < len(places) else None


def _pack(place: int, element: Json) -> Packed:
    return place.to_bytes(8) + marshal.dumps(element)


def unpack(row: Packed) -> Json:
    return marshal.loads(row[8:])
