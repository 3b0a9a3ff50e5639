"""A `Run` whose tables stay in a store, and are read one group at a time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from scarc.history.fields import Fields, PagedList, name_of, restored_item, stored_item
from scarc.rules.runs.run import Event, Run
from scarc.rules.runs.table import Matches, Table
from scarc.rules.values import Json, Undecided, equality_class

if TYPE_CHECKING:
    from scarc.rules.runs.plans import Layout

_ROWS_IN_A_PAGE = 32
_NUMBERS_IN_A_PAGE = 512


class StoredRun(Run):
    """Its `summary` is all that is not in fields: counters, open calls and the tables' sizes."""

    __slots__ = ("_fields", "_tables")

    def __init__(self, fields: Fields, summary: Json) -> None:
        super().__init__()
        self.steps, self.kept, self.open, sizes = summary or (0, 0, {}, {})
        for step, begun in self.open.items():
            if begun[1] is not None:
                self.steps_by_id.setdefault(begun[1], []).append(step)
        self._fields, self._tables = fields, _Tables(fields, sizes)
        self.tables = self._tables  # type: ignore[assignment]

    def summary(self) -> Json:
        return self.steps, self.kept, self.open, self._tables.sizes()

    def apply(self, event: Event) -> None:
        super().apply(event)
        if event[0] == "begin" and event[1] is not None and self.steps in self.open:
            self._fields[name_of("id", event[1], event[2])] = True

    def has_begun(self, id: str, tool: str) -> bool:
        return bool(self._fields[name_of("id", id, tool)])


class _Tables:
    """Has a table for every id, so that the run never makes one in memory."""

    def __init__(self, fields: Fields, sizes: dict[str, tuple[int, int]]) -> None:
        self._fields, self._sizes = fields, sizes
        self._used: dict[str, _StoredTable] = {}

    def get(self, id: str) -> _StoredTable:
        if id not in self._used:
            self._used[id] = _StoredTable(self._fields, id, *self._sizes.get(id, (0, 0)))
        return self._used[id]

    __getitem__ = get

    def __contains__(self, id: str) -> bool:
        return True

    def sizes(self) -> dict[str, tuple[int, int]]:
        return self._sizes | {id: table.sizes() for id, table in self._used.items()}


class _StoredTable:
    """A `Table` in buckets. A bucket is a field with the groups whose keys a test may find equal.

    It lists each group's keys, layout and content. Of a list, the content is only its length.
    """

    def __init__(self, fields: Fields, id: str, buckets: int, ungrouped: int) -> None:
        self._fields, self._id = fields, id
        self._buckets = PagedList(fields, b"buckets " + id.encode(), _ROWS_IN_A_PAGE, buckets)
        self.ungrouped = PagedList(fields, b"ungrouped " + id.encode(), _ROWS_IN_A_PAGE, ungrouped)

    def sizes(self) -> tuple[int, int]:
        return len(self._buckets), len(self.ungrouped)

    def add(self, layout: Layout, keys: Sequence[Json] | None, place: Json, value: Json) -> None:
        """A table of just the one group does the adding, so both kinds of table agree."""
        table = Table()
        if keys is None:
            table.ungrouped = self.ungrouped  # type: ignore[assignment]
            table.add(layout, None, place, value)
            return
        name = self._bucket_for(keys)
        bucket = self._fields[name] or []
        if not bucket:
            self._buckets.append(name)
        keys = list(keys)
        spellings = [ascii(its_keys) for its_keys, _, _ in bucket]  # `True` is not 1 here
        if ascii(keys) in spellings:
            table.groups[()] = self._group(*bucket.pop(spellings.index(ascii(keys))))
        table.add(layout, (), place, value)
        bucket.append((keys, layout, self._content(keys, layout, table.groups[()])))
        self._fields[name] = bucket

    def groups_for(self, values: list[Json], matches: Sequence[Matches]) -> list[Json]:
        if not self._buckets:
            return []
        options = [value if type(value) is list else [value] for value in values]
        if any(isinstance(value, Undecided) for one in options for value in one):
            names = list(self._buckets)
        else:
            names = list(dict.fromkeys(map(self._bucket_for, product(*options))))
        return [
            self._group(keys, layout, content)
            for name in names
            for keys, layout, content in self._fields[name] or ()
            if _fits(keys, options, matches)
        ]

    def _bucket_for(self, keys: Sequence[Json]) -> bytes:
        # Equal numbers have one hash, whatever their types and in every process.
        classes = map(equality_class, keys)
        return name_of(self._id, *(one if isinstance(one, str) else hash(one) for one in classes))

    def _group(self, keys: list[Json], layout: Layout, content: Json) -> Json:
        """As a `Table` would hold it."""
        if layout not in ("window", "rows"):
            return restored_item(content)
        lists = self._lists(keys, layout, content)
        return lists[0] if layout == "rows" else tuple(lists)

    def _content(self, keys: list[Json], layout: Layout, group: Json) -> Json:
        """The reverse of `_group`. The plain lists of a new group are moved into pages."""
        if layout not in ("window", "rows"):
            return stored_item(group)
        lists = [group] if layout == "rows" else group
        if type(lists[0]) is list:
            for paged, items in zip(
                self._lists(keys, layout, [0] * len(lists)), lists, strict=True
            ):
                for item in items:
                    paged.append(item)
        return list(map(len, lists))

    def _lists(self, keys: list[Json], layout: Layout, lengths: list[int]) -> list[PagedList]:
        size = _ROWS_IN_A_PAGE if layout == "rows" else _NUMBERS_IN_A_PAGE
        return [
            PagedList(self._fields, name_of("list", self._id, keys, number), size, length)
            for number, length in enumerate(lengths)
        ]


def _fits(keys: list[Json], options: list[list[Json]], matches: Sequence[Matches]) -> bool:
    return all(
        any(isinstance(one, Undecided) or fits(key, one) for one in wanted)
        for key, wanted, fits in zip(keys, options, matches, strict=True)
    )
