"""A view's record whose fields cost nothing until a rule asks for them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json

if TYPE_CHECKING:
    from _collections_abc import dict_items, dict_keys, dict_values


class LazyRecord(dict[str, Json]):
    """An object that has all of FIELDS, and works each out when it is first read."""

    __slots__ = ()
    FIELDS: ClassVar[tuple[str, ...]]

    def work_out(self, field: str) -> Json:
        raise NotImplementedError

    def __missing__(self, field: str) -> Json:
        if field not in self.FIELDS:
            raise KeyError(field)
        try:
            value = self[field] = self.work_out(field)
        except RecursionError:
            raise LimitExceeded("a text is nested past the limit of Python's stack") from None
        return value

    def __contains__(self, field: object) -> bool:
        return field in self.FIELDS

    def __iter__(self) -> Iterator[str]:
        return iter(self.FIELDS)

    def __len__(self) -> int:
        return len(self.FIELDS)

    def __eq__(self, other: object) -> bool:
        return self._whole() == (other._whole() if isinstance(other, LazyRecord) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(self._whole())

    def get(self, field: str, default: Json = None, /) -> Json:
        return self[field] if field in self.FIELDS else default

    def keys(self) -> dict_keys[str, Json]:
        return self._whole().keys()

    def values(self) -> dict_values[str, Json]:
        return self._whole().values()

    def items(self) -> dict_items[str, Json]:
        return self._whole().items()

    def _whole(self) -> dict[str, Json]:
        return {field: self[field] for field in self.FIELDS}
