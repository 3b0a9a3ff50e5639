"""Child processes: their time and memory, and a home folder that keeps them from the user's."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil

SCARC = str(Path(sys.executable).with_name("scarc"))
_SAMPLE_SECONDS = 0.1

# A child's peak memory starts at its parent's size, so a small process stands between the two.
_STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - start
print("", seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    """What a command took from start to exit, with its own children, and what it printed."""

    seconds: float
    cpu_seconds: float
    megabytes: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes} MB"


def measured(
    *command: str | Path,
    given: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Usage:
    """Runs a command with `given` as its input. One that fails ends the benchmark."""
    words, pipe = [sys.executable, "-S", "-c", _STARTER, *command], subprocess.PIPE
    starter = subprocess.Popen(
        words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, encoding="utf-8"
    )
    # The system reports the largest process's peak, which leaves out its workers.
    together = 0
    with ThreadPoolExecutor(1) as thread:
        talk = thread.submit(starter.communicate, given)
        while not wait([talk], _SAMPLE_SECONDS).done:
            together = max(together, _bytes_below(starter.pid))
    output, errors = talk.result()
    if starter.returncode:
        raise SystemExit(f"{command} failed:\n{output}{errors}")
    seconds, cpu_seconds, largest = map(float, errors.split()[-3:])
    return Usage(seconds, cpu_seconds, max(together, int(largest)) >> 20, output)


def _bytes_below(pid: int) -> int:
    try:
        return sum(one.memory_info().rss for one in psutil.Process(pid).children(recursive=True))
    except psutil.NoSuchProcess:
        return 0


@contextmanager
def scratch_project() -> Iterator[Path]:
    """An empty working folder, with an empty home and none of the user's settings."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("SCARC_", "PYTHON", "XDG_"))}
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        with patch.dict(os.environ, env | {"HOME": str(home)}, clear=True), chdir(project):
            yield project
