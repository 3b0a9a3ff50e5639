"""A message a line, on standard input and output."""

import signal
import sys
from contextlib import suppress

from scarc.integrations.mcp.protocol import INVALID_REQUEST
from scarc.integrations.serve.rpc import Dispatch, answer, failure
from scarc.rules.limits import MAX_ARGUMENT_BYTES

_TOO_LONG = failure(INVALID_REQUEST, f"A message may be up to {MAX_ARGUMENT_BYTES >> 20} MiB.")


def serve_stdio(dispatch: Dispatch) -> None:
    """Until the input ends, or a signal. Answers come in the order of the requests."""
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that open calls are recorded
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while line := source.readline(MAX_ARGUMENT_BYTES + 1):
            if len(line) > MAX_ARGUMENT_BYTES and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = source.readline(1 << 20)
                reply = _TOO_LONG
            else:
                reply = b"" if line.isspace() else answer(line, dispatch)
            if reply:
                sink.write(reply + b"\n")
                sink.flush()
