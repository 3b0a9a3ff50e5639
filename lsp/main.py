"""Runs the language server."""

import sys

from .background.worker import stop_workers
from .protocol import at_cursor, whole_file  # noqa: F401  (they register their handlers)
from .protocol.server import Server

_SWITCH_INTERVAL = 0.0005  # seconds that an edit may wait for a thread that makes a long list


def serve() -> None:
    """On standard input and output, until the editor says `exit` or goes away."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        Server().start_io()
    finally:
        stop_workers()
