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
    raise InputError("runs can only be kept in memory")
