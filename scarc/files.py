"""Reading users' text files, and writing them so that no crash or second writer loses any."""

import fcntl
import os
import threading
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from errno import ENOENT
from pathlib import Path
from stat import S_ISDIR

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


def files_under(folder: Path) -> Iterator[Path]:
    """All but hidden files, to any depth and through links. What cannot be read is an error."""
    seen: set[Path] = set()
    pending = [folder]
    for current in pending:
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        try:
            for path in sorted(one for one in current.iterdir() if one.name[0] != "."):
                if S_ISDIR(path.stat().st_mode):
                    pending.append(path)
                else:
                    yield path
        except OSError as error:
            why = "it is a broken link" if error.errno == ENOENT else error.strerror
            raise InputError(f"cannot read {error.filename}: {why}") from None


def as_saved(path: Path, text: str) -> str:
    """Undoes `read_text`: with the file's line ends and byte-order mark, only edits differ."""
    saved = path.read_bytes() if path.exists() else b""
    mark = "\ufeff" if saved.startswith(BOM_UTF8) else ""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in saved else text)


def refuse_to_overwrite(path: Path, kind: str, is_of_kind: Callable[[bytes], bool]) -> None:
    """The check before writing to a file that the user named, which may be the wrong one.

    `is_of_kind` tells from the file's bytes, up to 64 KiB, that writing to it loses nothing.
    """
    if not path.is_file() or not path.stat().st_size:
        return
    with path.open("rb") as stream:
        if not is_of_kind(stream.read(64 << 10)):
            raise InputError(
                f"{path} exists and is not {kind}, so nothing was written\n"
                "help: name another file, or move this one away"
            )


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Readers see the old file or the new one. A link, and the file's permissions, are kept."""
    target = Path(os.path.realpath(path))
    draft = _name_beside(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            # A rename would replace a device or a read-only file as readily as any other.
            if not target.is_file() or not os.access(target, os.W_OK):
                why = "it is read-only" if target.is_file() else "it is not a regular file"
                raise InputError(f"cannot write {path}: {why}")
            mode = target.stat().st_mode & 0o777 if mode is None else mode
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


def write_together(
    contents: Mapping[Path, str | bytes], modes: Mapping[Path, int] | None = None
) -> None:
    """A failure, such as a full disk, leaves each file as it was.

    They are written in the order given, so a process that is killed has done the first few.
    """
    with ExitStack() as cleanup, ExitStack() as undo:
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            # A second name for the old file: putting it back then needs no free space.
            spare = _name_beside(target)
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


def _name_beside(target: Path) -> Path:
    return target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")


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
