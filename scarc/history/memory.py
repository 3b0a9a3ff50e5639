"""Runs in this process's memory."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable, Sequence
from time import time
from typing import TYPE_CHECKING

from scarc.history.store import Answer
from scarc.rules.limits import RUN_SECONDS

if TYPE_CHECKING:
    from scarc.rules.runs.run import Event, Run

_SECONDS_BETWEEN_SWEEPS = 3600

# One for all stores, as the interpreter runs one check at a time anyway. A fork waits for it.
_lock = RLock()
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class MemoryStore:
    is_shared = False

    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._next_sweep = 0.0

    def __deepcopy__(self, memo: object) -> MemoryStore:
        """Frameworks copy a gate, and the copy must count the same calls."""
        return self

    def update(self, name: str, decide: Callable[[Run], tuple[Answer, Sequence[Event]]]) -> Answer:
        with _lock:
            run = self._run(name)
            answer, events = decide(run)
            for event in events:
                run.apply(event)
            return answer

    def add(self, name: str, events: Callable[[Run], Sequence[Event]]) -> None:
        with _lock:
            run = self._runs.get(name) or self._run(name)
            for event in events(run):
                run.apply(event)

    def touch(self, name: str) -> None:
        if name in self._runs:
            with _lock:
                self._run(name)

    def _run(self, name: str) -> Run:
        run, now = self._runs.get(name), time()
        if run is None or now - run.used > RUN_SECONDS:
            from scarc.rules.runs.run import Run  # a library with no rule on runs never loads it

            if now > self._next_sweep:
                self._next_sweep = now + _SECONDS_BETWEEN_SWEEPS
                self._runs = {
                    n: one for n, one in self._runs.items() if now - one.used <= RUN_SECONDS
                }
            run = self._runs[name] = Run()
        run.used = now
        return run
