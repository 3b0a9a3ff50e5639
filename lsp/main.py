"""Runs the language server."""

import gc
import os
import sys

from .background.worker import stop_workers
from .protocol import at_cursor, whole_file  # noqa: F401  (they register their handlers)
from .protocol.server import Server

_SWITCH_INTERVAL = 0.0005  # seconds that an edit may wait for Python while other work is done


def serve() -> None:
    """On standard input and output, until the editor says `exit` or goes away."""
    gc.freeze()  # the protocol's types are many, and a pause to look through them is a slow edit
    sys.setswitchinterval(_SWITCH_INTERVAL)
    # Buffered whatever PYTHONUNBUFFERED says, so that a long message is written whole.
    with open(os.dup(1), "wb") as protocol:
        os.dup2(2, 1)  # what else is printed, here or in a worker, goes to the editor's log
        try:
            Server().start_io(stdout=protocol)
        finally:
            stop_workers()
