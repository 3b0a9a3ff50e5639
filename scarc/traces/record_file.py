"""A file of lines that any number of threads and processes append to, and that never loses one."""

import fcntl
import os
import stat
import time

LOCK_WAIT_SECONDS = 1.0


class RecordFile:
    """A full FILE is renamed FILE.1, the next one FILE.2, and so on."""

    def __init__(self, path: str, max_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        # A lock belongs to a descriptor, so each thread takes one for itself while it writes.
        self._idle: list[_Descriptor] = []

    def append(self, line: bytes) -> None:
        while True:
            try:
                file = self._idle.pop()
            except IndexError:
                file = _Descriptor(self._path)
            if file.process == os.getpid() and self._append_to(file, line):
                self._idle.append(file)
                return

    def _append_to(self, file: "_Descriptor", line: bytes) -> bool:
        """False, with nothing written, if the path no longer leads to this file."""
        if not file.is_regular:
            os.write(file.number, line)
            return True
        locked = _lock(file.number)
        try:
            try:
                status = os.stat(self._path)
            except FileNotFoundError:
                return False
            size = status.st_size
            if (status.st_ino, status.st_dev) != file.identity:
                return False
            if locked and size and size + len(line) > self._max_bytes:
                os.rename(self._path, f"{self._path}.{self._last_number() + 1}")
                return False
            file.write_whole(size, line, locked)
            return True
        finally:
            fcntl.flock(file.number, fcntl.LOCK_UN)

    def _last_number(self) -> int:
        folder, name = os.path.split(self._path)
        others = [other for other in os.listdir(folder) if other.startswith(f"{name}.")]
        numbers = [other[len(name) + 1 :].partition(".")[0] for other in others]  # or FILE.1.gz
        return max((int(number) for number in numbers if number.isdecimal()), default=0)


class _Descriptor:
    process = 0

    def __init__(self, path: str) -> None:
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        try:
            self.number = os.open(path, flags, 0o600)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            self.number = os.open(path, flags, 0o600)
        self.process = os.getpid()
        status = os.fstat(self.number)
        self.identity = status.st_ino, status.st_dev
        self.is_regular = stat.S_ISREG(status.st_mode)
        self._own_end = 0  # where the last line written through it ended

    def write_whole(self, size: int, line: bytes, locked: bool) -> None:
        if size and size != self._own_end and os.pread(self.number, 1, size - 1) != b"\n":
            line = b"\n" + line  # a writer died mid-line
        if os.write(self.number, line) < len(line):
            if locked:
                os.ftruncate(self.number, size)
            raise OSError("the disk is full")
        self._own_end = size + len(line)

    def __del__(self) -> None:
        if self.process == os.getpid():  # a forked child may have given the number to another file
            os.close(self.number)


def _lock(file: int) -> bool:
    """A suspended writer must not hang every agent; an append without the lock is still whole."""
    deadline = 0.0
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            deadline = deadline or time.monotonic() + LOCK_WAIT_SECONDS
            if time.monotonic() > deadline:
                return False
            time.sleep(0.0005)
