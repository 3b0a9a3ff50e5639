"""Events after tools that a store could not take. A hook ends at once, so they wait on disk."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scarc.errors import InputError
from scarc.rules.limits import RUN_SECONDS

_MOST_EVENTS = 10_000
_SENDING_SECONDS = 2.0  # well within a hook's deadline


class Unsent:
    """A private folder with a file for each event, named by its time."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._has_turn = False

    def keep(self, event: bytes) -> None:
        from pathlib import Path

        from scarc.files import write_atomically

        os.makedirs(self._folder, 0o700, exist_ok=True)
        if len(self._names()) >= _MOST_EVENTS:
            raise InputError(f"the history is away, and {_MOST_EVENTS:,} calls are waiting for it")
        write_atomically(Path(self._folder, f"{time.time_ns()}-{os.getpid()}"), event, 0o600)

    def send(self, send: Callable[[bytes, float], bool]) -> None:
        """Gives each event and its time, oldest first, for as long as `send` takes them."""
        if not self._names():
            return
        end = time.monotonic() + _SENDING_SECONDS
        with self.turn():
            for name in self._names():
                path = os.path.join(self._folder, name)
                kept = os.path.getmtime(path)
                if time.monotonic() > end:
                    raise TimeoutError("calls from an outage are still being added to the history")
                with open(path, "rb") as stream:
                    if time.time() - kept < RUN_SECONDS and not send(stream.read(), kept):
                        return
                os.unlink(path)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keeps this bundle's other hooks out of their turns."""
        import fcntl

        had_turn, file = self._has_turn, None
        with suppress(OSError):  # the store will say what is wrong with the folder
            if not had_turn:
                os.makedirs(self._folder, 0o700, exist_ok=True)
                fcntl.flock(file := os.open(self._folder, os.O_RDONLY), fcntl.LOCK_EX)
        self._has_turn = True
        try:
            yield
        finally:
            self._has_turn = had_turn
            if file is not None:
                os.close(file)

    def _names(self) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self._folder) if name[0] != ".")
        except OSError:
            return []
