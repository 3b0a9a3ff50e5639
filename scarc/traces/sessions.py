"""A host's files, read together: a resumed session repeats calls, and a subagent's are apart."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from scarc.rules.call import Call
from scarc.traces.ledger import is_distinctive
from scarc.traces.sources import Part

REMEMBERED = 200_000


class Repeats:
    """Knows at least the last REMEMBERED calls of earlier files."""

    def __init__(self) -> None:
        self._older: set[int] = set()
        self._newer: set[int] = set()
        self._this_file: list[int] = []

    def next_file(self) -> None:
        if len(self._newer) > REMEMBERED:
            self._older, self._newer = self._newer, set()
        self._newer.update(self._this_file)
        self._this_file.clear()

    def is_repeat(self, call: Call) -> bool:
        """A copy may have another session's id and a new time, so these count only if they must."""
        if not call.id or not (call.time or is_distinctive(call.id)):
            return False
        place = () if is_distinctive(call.id) else (call.run, call.time)
        key = hash((call.id, call.tool, repr(call.args), place))
        if len(self._this_file) < REMEMBERED:
            self._this_file.append(key)
        return key in self._newer or key in self._older


def with_subagents(parts: list[Part], read: Callable[[Part], Iterator[Call]]) -> Iterator[Call]:
    """Claude Code's SESSION/subagents/ holds calls of the run in SESSION.jsonl."""
    sessions: dict[Path, list[Part]] = {_session_of(part): [] for part in parts}
    others: list[Part] = []
    for part in parts:
        folder = next((f for f in part.path.absolute().parents if f.name == "subagents"), None)
        is_subagent = folder is not None and folder.parent in sessions
        (sessions[folder.parent] if folder and is_subagent else others).append(part)
    for part in others:
        calls: Iterable[Call] = read(part)
        if subagents := sessions.pop(_session_of(part), None):
            theirs = [call for subagent in subagents for call in read(subagent)]
            calls = heapq.merge(calls, sorted(theirs, key=_time), key=_time)
        yield from calls
    for orphans in sessions.values():
        for part in orphans:
            yield from read(part)


_time = attrgetter("time")


def _session_of(part: Part) -> Path:
    return part.path.absolute().parent / part.path.name.partition(".")[0]
