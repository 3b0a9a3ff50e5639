"""A shared run as named fields, of which a step reads and writes only the few that it needs."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterator
from hashlib import sha256

from scarc.rules.values import Json

SEAL_LENGTH = 8
_MARSHAL_VERSION = 4  # machines that share a store may run different Pythons


class Damaged(Exception):
    """A field is not as it was written."""


def name_of(*parts: object) -> bytes:
    return sha256(ascii(parts).encode()).digest()[:16]


def sealed(name: bytes, value: Json) -> bytes:
    data = marshal.dumps(value, _MARSHAL_VERSION)
    return _seal(name, data) + data


def unsealed(name: bytes, stored: bytes) -> Json:
    if not isinstance(stored, bytes) or stored[:SEAL_LENGTH] != _seal(name, stored[SEAL_LENGTH:]):
        raise Damaged
    return marshal.loads(stored[SEAL_LENGTH:])


def _seal(name: bytes, data: bytes) -> bytes:
    return sha256(name + data).digest()[:SEAL_LENGTH]


class Fields:
    """The fields that one step has read or changed. One that was never written is None."""

    def __init__(self, read: Callable[[bytes], bytes | None]) -> None:
        self._read = read
        self._values: dict[bytes, Json] = {}
        self._changed: set[bytes] = set()

    def __getitem__(self, name: bytes) -> Json:
        if name not in self._values:
            stored = self._read(name)
            self._values[name] = None if stored is None else unsealed(name, stored)
        return self._values[name]

    def __setitem__(self, name: bytes, value: Json) -> None:
        self._values[name] = value
        self._changed.add(name)

    def changes(self) -> dict[bytes, bytes]:
        return {name: sealed(name, self._values[name]) for name in self._changed}


class PagedList:
    """A list in pages, each a field. Its owner keeps its length."""

    def __init__(self, fields: Fields, name: bytes, page_size: int, length: int) -> None:
        self._fields, self._name, self._page_size, self._length = fields, name, page_size, length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Json]:
        return map(self.__getitem__, range(self._length))

    def __getitem__(self, index: int) -> Json:
        _, page, at = self._place(index)
        return restored_item(page[at])

    def __setitem__(self, index: int, item: Json) -> None:
        name, page, at = self._place(index)
        page[at : at + 1] = [stored_item(item)]
        self._fields[name] = page

    def append(self, item: Json) -> None:
        self.insert(self._length, item)

    def insert(self, index: int, item: Json) -> None:
        """Items are nearly always added at the end, so few have to move."""
        if self._length % self._page_size == 0:
            self._fields[self._page_name(self._length)] = []
        self._length += 1
        for later in range(index, self._length - 1):
            item, self[later] = self[later], item
        self[-1] = item

    def _place(self, index: int) -> tuple[bytes, list[Json], int]:
        index = range(self._length)[index]
        name = self._page_name(index)
        if (page := self._fields[name]) is None:
            raise Damaged
        return name, page, index % self._page_size

    def _page_name(self, index: int) -> bytes:
        return b"%b/%d" % (self._name, index // self._page_size)


def stored_item(item: Json) -> Json:
    """An item is bytes or a number. A Decimal, which marshal cannot write, is stored as text."""
    return item if type(item) in (bytes, int, float) else str(item)


def restored_item(stored: Json) -> Json:
    if type(stored) is not str:
        return stored
    from decimal import Decimal

    return Decimal(stored)
