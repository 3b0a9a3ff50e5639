"""Writes several files so that a failure, such as a full disk, leaves each as it was."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from scarc.files import write_atomically


def write_together(
    contents: Mapping[Path, str | bytes], modes: Mapping[Path, int] | None = None
) -> None:
    """In the order given, so that a process that is killed has done the first few."""
    with ExitStack() as cleanup, ExitStack() as undo:
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            # A second name for the old file: putting it back then needs no free space.
            spare = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
            cleanup.callback(spare.unlink, missing_ok=True)
            is_new = not target.exists()
            with suppress(OSError):  # there is no old file, or the file system has no links
                os.link(target, spare)
            write_atomically(path, content, (modes or {}).get(path))
            if is_new:
                undo.callback(target.unlink)
            elif spare.exists():
                undo.callback(spare.replace, target)
        undo.pop_all()
