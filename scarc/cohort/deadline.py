"""A time limit on Python code."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Off the main thread, the limit for work that can keep to it, as waiting for a program can.
SECONDS_ALLOWED: ContextVar[float | None] = ContextVar("seconds_allowed", default=None)


class Overdue(BaseException):
    """Not an Exception, so that a tool's own `except Exception` cannot swallow it."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"timed out after {seconds:g} s")


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raises Overdue inside the block. Only the main thread can be interrupted.

    A worker thread would go on running after its time, and could not use what the caller had
    opened, such as a SQLite connection.
    """
    if threading.current_thread() is not threading.main_thread():
        outer = SECONDS_ALLOWED.set(seconds)
        try:
            yield
        finally:
            SECONDS_ALLOWED.reset(outer)
        return

    def expire(*_: object) -> None:
        raise Overdue(seconds)

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
