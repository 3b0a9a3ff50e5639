"""Keeps a hook's settings out of git, and brings the hook to the worktrees that git then omits."""

import os
import shlex
import subprocess
from pathlib import Path

from scarc.files import write_atomically
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.integrations.hooks.state import ProjectState

_HEADING = "#!/bin/sh\n# Written by scarc: gives each new worktree the main checkout's hooks.\n"


def exclude(state: ProjectState, file: Path) -> None:
    """Committed, it would block every call on another machine, and vanish on an older branch."""
    if not state.git_folder:
        return
    name = _git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", str(file))
    if name := name.rstrip("\0"):
        listing = Path(state.git_folder, "info", "exclude")
        listing.parent.mkdir(exist_ok=True)
        with listing.open("ab") as stream:
            stream.write(os.fsencode(f"\n/{name}\n"))


def protect_existing(state: ProjectState, host: Host) -> list[Path]:
    """Copies the main checkout's hook to each worktree that has none. Returns the new files."""
    commands = settings.commands_in(host, Path(state.main_root, host.settings))
    if host.covers_worktrees or not (commands and state.git_folder):
        return []
    options = settings.options_in(host, next(iter(commands.values())))
    below = _git("rev-parse", "--show-prefix")
    lines = _git("worktree", "list", "--porcelain").splitlines()
    tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    files = [Path(top, below, host.settings) for top in tops if Path(top, below).is_dir()]
    return [
        settings.install_with(host, options, file)
        for file in files
        if not settings.commands_in(host, file)
    ]


def protect_all(state: ProjectState) -> list[Path]:
    return [file for host in HOSTS.values() for file in protect_existing(state, host)]


def protect_future(state: ProjectState) -> Path | None:
    """Writes git's post-checkout hook. None if that is the user's own, or shared with others."""
    path = Path(_git("rev-parse", "--git-path", "hooks/post-checkout")).resolve()
    old = path.read_text(errors="replace") if path.exists() else _HEADING
    if not (old.startswith(_HEADING) and path.is_relative_to(state.git_folder)):
        return None
    if (line := post_checkout_line()) not in old:
        write_atomically(path, f"{old}{line}\n", 0o755)
    return path


def post_checkout_line() -> str:
    """A new worktree's previous HEAD is all zeros. A failure must not fail the checkout."""
    folder = shlex.quote(f"./{_git('rev-parse', '--show-prefix')}")
    command = shlex.join([*settings.program(), "hook", "worktrees"])
    return f'case "$1" in *[!0]*) ;; *) (cd {folder} && {command}) || true ;; esac'


def _git(*words: str) -> str:
    """Empty if git is missing, or fails."""
    try:
        done = subprocess.run(["git", *words], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")
