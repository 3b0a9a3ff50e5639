"""Pausing Python's cycle collector while many objects are made that hold no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def collect_rarely() -> None:
    """For a process that holds many objects. As it is, a fifth of its time may go on cycles."""
    gc.set_threshold(50_000)
