"""The end of a host's own log of a session, which says what its events do not."""

import os
from contextlib import suppress

from scarc.errors import ScarcError
from scarc.rules.call import Call

_TAIL_BYTES = 4 << 20  # a log can be far too long to read within a hook's deadline


def last_lines(path: str) -> list[bytes]:
    """With the first line too, which names the format. The one after it may be cut."""
    with open(path, "rb") as stream:
        first = stream.readline(_TAIL_BYTES)
        stream.seek(max(stream.tell(), os.fstat(stream.fileno()).st_size - _TAIL_BYTES))
        return [first, *stream]


def recent_calls(path: str) -> list[Call]:
    """As many as can be read."""
    from tempfile import NamedTemporaryFile

    from scarc.traces.read import read_traces

    calls: list[Call] = []
    with suppress(ScarcError, OSError), NamedTemporaryFile(suffix=".jsonl") as end:
        if os.path.getsize(path) > _TAIL_BYTES:
            end.writelines(last_lines(path))
            end.flush()
            path = end.name
        calls += read_traces([path])
    return calls
