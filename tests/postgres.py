"""A real PostgreSQL server, for tests marked `full`."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def postgres():
    """Gives the superuser's URL for a new server, which listens on no port."""
    found = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    assert found, "PostgreSQL is not installed"
    user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root

    def run(program, *arguments):
        command = [Path(found).with_name(program), "-D", f"{folder}/data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    # Not under tmp_path, which that user cannot enter and which is too long for a socket's name.
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=postgres", "--no-sync", "--no-locale", "-EUTF8")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -h '' -F")
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
