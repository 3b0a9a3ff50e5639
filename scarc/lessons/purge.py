"""Takes leaked text out of a project's lessons, and of the calls from which they would return."""

import fcntl
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scarc.files import write_atomically
from scarc.lessons.store import Store
from scarc.rules.values import Json
from scarc.signing.purge import Eraser
from scarc.traces.flat import json_line

_FREE_TEXT = ("args", "error", "context", "rules", "reason")


def purge_project(store: Store, records: Iterable[str], eraser: Eraser) -> list[str]:
    """`records` hold calls in the flat form. Returns the files that held the text."""
    with store.lock("learning"):
        changed = [file for file in records if _purge_record(Path(file), eraser)]
        with store.editing() as lessons:
            clean = [one for one in lessons.all if _erased(list(one), eraser) == list(one)]
            changed += [store.file] if clean != lessons.all else []
            lessons.all = clean
            lessons.read = {} if changed else lessons.read
    return changed


def _purge_record(file: Path, eraser: Eraser) -> bool:
    """Under the recorder's own lock, which then finds that the file is a new one."""
    with suppress(FileNotFoundError), file.open("rb") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        lines = stream.readlines()
        purged = [_purged_line(line, eraser) for line in lines]
        if purged != lines:
            write_atomically(file, b"".join(purged))
            return True
    return False


def _purged_line(line: bytes, eraser: Eraser) -> bytes:
    try:
        call = dict(json.loads(line))
    except (ValueError, TypeError):  # a writer died mid-line
        return b"" if eraser.finds(line.decode(errors="replace")) else line
    purged = call | {key: _erased(call[key], eraser) for key in _FREE_TEXT if key in call}
    return line if purged == call else json_line(purged)


def _erased(value: Json, eraser: Eraser) -> Json:
    if isinstance(value, dict):
        return {eraser.text(key): _erased(inner, eraser) for key, inner in value.items()}
    if isinstance(value, list):
        return [_erased(inner, eraser) for inner in value]
    is_leaked = type(value) in (str, int) and eraser.finds(str(value))
    return eraser.text(str(value)) if is_leaked else value
