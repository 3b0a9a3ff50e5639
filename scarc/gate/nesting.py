"""The call whose tool is running. An agent that a tool runs belongs to that call's run."""

from __future__ import annotations

from contextvars import ContextVar

_innermost: ContextVar[Place | None] = ContextVar("scarc_place", default=None)


class Place:
    """A call's run, and its id there. While it is entered, it encloses the calls that begin."""

    __slots__ = ("call", "id", "is_running", "outer", "run")

    def __init__(self, run: str, tool: str, id: str | None, is_named: bool = False) -> None:
        """With `is_named`, the user chose `run`, so it stands inside another call too."""
        self.call, self.id, self.is_running = (tool, id), id or None, False
        outer = _running(_innermost.get())
        if outer and outer.call == self.call:  # the same call, at a second gate
            outer = _running(outer.outer)
        self.outer: Place | None = outer
        self.run: str = outer.run if outer and not is_named else run

    def __enter__(self) -> Place:
        self.is_running = True
        _innermost.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        """A flag and not a reset: a task that the tool started has its own copy of the context."""
        self.is_running = False


def current_run() -> str:
    """The run of the gated call whose tool is running, or else no run."""
    place = _running(_innermost.get())
    return place.run if place else ""


def current_id(tool: str) -> str | None:
    """That call's id, if it is to this tool: a second gate on its way sees the same call."""
    place = _running(_innermost.get())
    return place.id if place and place.call[0] == tool else None


def _running(place: Place | None) -> Place | None:
    while place and not place.is_running:
        place = place.outer
    return place
