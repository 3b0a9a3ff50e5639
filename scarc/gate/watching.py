"""A thread that reloads one gate."""

from __future__ import annotations

import logging
import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.errors import ScarcError

if TYPE_CHECKING:
    from scarc.gate.gate import Gate

log = logging.getLogger("scarc")


class Watcher:
    """A thread that ends with its gate, and starts again in a forked child, such as a worker."""

    def __init__(
        self, gate: Gate, seconds: float, on_fault: Callable[[ScarcError], object] | None
    ) -> None:
        self._gate, self._seconds, self._on_fault = weakref.ref(gate), seconds, on_fault
        self._fault = ""
        self.start()
        _watchers.add(self)

    def start(self) -> None:
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="scarc-watch", daemon=True).start()

    def stop(self) -> None:
        _watchers.discard(self)
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(self._seconds):
            try:
                self._look()
            except Exception:
                log.exception("Watching the bundle failed, and goes on.")

    def _look(self) -> None:
        gate = self._gate()
        if gate is None:
            return self.stop()
        try:
            if gate.reload():
                log.info("Now enforcing generation %s.", gate.generation)
            self._fault = ""
        except ScarcError as error:
            is_new, self._fault = str(error) != self._fault, str(error)
            if is_new and self._on_fault:
                self._on_fault(error)
            elif is_new:
                log.warning("Keeping generation %s: %s", gate.generation, error)


_watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()


def _start_again() -> None:
    for watcher in list(_watchers):
        watcher.start()


os.register_at_fork(after_in_child=_start_again)
