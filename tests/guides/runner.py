"""Runs the commands of a page of the manual, as a reader would type them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def run_guide(name, folder, env=None):
    return run_page(ROOT / "docs" / "guides" / f"{name}.md", folder, env)


def run_page(page, folder, env=None):
    """`sh` blocks run in one shell, and a block with a title is saved as that file."""
    steps = []
    for language, title, body in FENCE.findall(page.read_text("utf-8")):
        if title:
            path = shlex.quote(title)
            steps.append(f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(body)} > {path}')
        elif language == "sh":
            steps.append(body)
    assert steps, f"{page} has no commands"
    home = Path(folder).with_name(Path(folder).name + "-home")
    home.mkdir(exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", "\n".join(steps)],
        cwd=folder,
        env={**os.environ, "HOME": str(home), "PATH": path, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout
