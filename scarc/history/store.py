"""What a gate needs of a place that keeps runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeVar

from scarc.errors import InputError, ScarcError

if TYPE_CHECKING:
    from scarc.rules.runs.run import Event, Run

Answer = TypeVar("Answer")
HistoryTarget: TypeAlias = str | os.PathLike[str] | None


class Unreachable(ScarcError):
    """A store cannot be read. The message is a clause, with no password in it."""


class Store(Protocol):
    """Runs by their names. Each function that it is given may be called again on a later state."""

    is_shared: bool  # whether events leave this process

    def update(self, name: str, decide: Callable[[Run], tuple[Answer, Sequence[Event]]]) -> Answer:
        """Reads a run and applies the events, as one step. Raises Unreachable."""

    def add(self, name: str, events: Callable[[Run], Sequence[Event]]) -> None:
        """`update` for what has already happened, so it never raises, and tries again later."""

    def touch(self, name: str) -> None:
        """Notes a call that no rule keeps, which still keeps its run from being forgotten."""


def store_for(target: HistoryTarget) -> Store:
    if target is None:
        from scarc.history.memory import MemoryStore

        return MemoryStore()
    from scarc.history.shared import SharedStore

    place = os.fspath(target)
    if not is_url(place):
        from scarc.history.file import FileDatabase

        return SharedStore(FileDatabase(place))
    if not place.startswith(("redis://", "rediss://", "unix://")):
        raise InputError("the history is a file, or a redis://, rediss:// or unix:// URL")
    try:
        from scarc.history.redis import RedisDatabase
    except ImportError:
        raise InputError("a history in Redis needs `pip install 'scarc[redis]'`") from None
    return SharedStore(RedisDatabase(place))


def is_url(place: str) -> bool:
    return "://" in place
