"""Reading users' text files, and writing them so that no crash or second writer loses any."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scarc.errors import InputError

_held = threading.local()


def read_text(path: Path) -> str:
    """UTF-8, without a byte-order mark, and with `\\n` for every line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Readers see the old file or the new one. A link, and the file's permissions, are kept."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode is None and target.exists():
            mode = target.stat().st_mode & 0o777
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(draft, flags, 0o666 if mode is None else mode), "wb") as stream:
            if mode is not None:
                os.fchmod(stream.fileno(), mode)
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()


@contextmanager
def locked(*paths: Path) -> Iterator[None]:
    """Keeps other writers out from a read to its write. Name every path in the outermost call.

    The lock is on each path's folder: that leaves no file behind, and survives a rename.
    """
    held: set[Path] = _held.__dict__.setdefault("folders", set())
    with ExitStack() as stack:
        for folder in sorted({_folder_of(path) for path in paths} - held):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            held.add(folder)
            stack.callback(held.discard, folder)
        yield


def _folder_of(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    if real.is_dir():
        return real
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return real.parent
