"""One run's state, which changes only by events. A store that shares runs passes these on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from scarc.rules.limits import MAX_KEPT_CALLS
from scarc.rules.runs.table import Row, Table
from scarc.rules.values import Json

# Both are JSON. A call begins with its id, its tool, what tells it from another call with that id,
# and its fields. It finishes with its step, and the rows that it adds.
Begun: TypeAlias = tuple[Literal["begin"], str | None, str, Json, dict[str, Json]]
Finished: TypeAlias = tuple[Literal["finish"], int, Sequence[Row]]
Event: TypeAlias = Begun | Finished


class Run:
    """The tables of a run by their plans' ids, and its calls that have no outcome, by step."""

    __slots__ = ("ids", "kept", "open", "open_tables", "steps", "steps_by_id", "tables", "used")

    def __init__(self) -> None:
        self.tables: dict[str, Table] = {}
        self.open: dict[int, Begun] = {}
        self.steps_by_id: dict[str, list[int]] = {}  # of the open calls; hosts do reuse ids
        self.steps = 0
        self.kept = 0  # the finished calls that added a row
        self.ids = bytearray(b"\n")  # a line for each call that had an id, as a set takes far more
        self.used = 0.0  # when a store last gave it out
        # The open calls as if they had worked, each table with the last step that it holds.
        self.open_tables: dict[str, tuple[Table, int]] = {}

    def apply(self, event: Event) -> None:
        if event[0] == "begin":
            step = self.steps = self.steps + 1
            if self.kept + len(self.open) >= MAX_KEPT_CALLS:
                return self._give_up()
            self.open[step] = event
            if (id := event[1]) is not None:
                self.steps_by_id.setdefault(id, []).append(step)
                self.ids += _line(id, event[2])
        elif begun := self.open.pop(step := event[1], None):
            if (id := begun[1]) is not None and (steps := self.steps_by_id.pop(id)) != [step]:
                self.steps_by_id[id] = [other for other in steps if other != step]
            if self.open_tables:
                self.open_tables = {
                    key: one for key, one in self.open_tables.items() if one[1] < step
                }
            if rows := event[2]:
                self.kept += 1
                tables = self.tables
                for table_id, layout, keys, place, value in rows:
                    if table_id not in tables:
                        tables[table_id] = Table()
                    tables[table_id].add(layout, keys, place, value)

    def open_step(self, id: str | None, tool: str, identity: Json = ...) -> int:
        """The step of the open call with this id and tool, and this identity if given; or 0."""
        for step in self.steps_by_id.get(id, ()) if id is not None else ():
            _, _, its_tool, its_identity, _ = self.open[step]
            if its_tool == tool and (identity is ... or its_identity == identity):
                return step
        return 0

    def has_begun(self, id: str, tool: str) -> bool:
        return self.ids.rfind(b"\n" + _line(id, tool)) >= 0

    def _give_up(self) -> None:
        """Past the limit the lists are undecided for good, so nothing need be kept."""
        self.kept = MAX_KEPT_CALLS + 1
        self.tables, self.open, self.steps_by_id, self.open_tables = {}, {}, {}, {}


def _line(id: str, tool: str) -> bytes:
    return f"{tool} {id}\n".encode(errors="surrogatepass")
