"""Keeps a hook's settings out of git, and brings the hook to the worktrees that git then omits."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from scarc.errors import InputError
from scarc.files import write_atomically
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.integrations.hooks.program import program
from scarc.integrations.hooks.state import ProjectState

_HEADING = "#!/bin/sh\n# Written by scarc: gives each new worktree the main checkout's hooks.\n"


def exclude(state: ProjectState, file: Path) -> None:
    """Keeps a file out of git. Committed, it would block every call on another machine."""
    if not state.git_folder:
        return
    name = _git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", str(file))
    if name := name.rstrip("\0"):
        listing = Path(state.git_folder, "info", "exclude")
        listing.parent.mkdir(exist_ok=True)
        with listing.open("ab") as stream:
            stream.write(os.fsencode(f"\n/{name}\n"))


def protect_existing(state: ProjectState, host: Host) -> list[Path]:
    """Copies the hook to each checkout that needs one and has none. Returns the new files."""
    below = _git("rev-parse", "--show-prefix")
    lines = _git("worktree", "list", "--porcelain").splitlines()
    tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    roots = [Path(top, below) for top in tops if Path(top, ".git").exists()]
    files = [root / (host.personal_settings or host.settings) for root in roots if root.is_dir()]
    found = {file: settings.commands_in(host, file) for file in files}
    command = next((one for commands in found.values() for one in commands.values()), None)
    if command is None:
        return []
    options = settings.options_in(host, command)
    needed = files[:1] if inherits_hook(state, host) else files  # git lists the main one first
    return [settings.install_with(host, options, file) for file in needed if not found[file]]


def inherits_hook(state: ProjectState, host: Host) -> bool:
    """Whether the host takes a worktree's hooks from a main checkout. A bare clone has none."""
    return host.covers_worktrees and os.path.basename(state.git_folder) == ".git"


def protect_all(state: ProjectState) -> list[Path]:
    files = []
    for host in HOSTS.values():
        with suppress(InputError):  # such settings hold no hook of scarc's, and spoil no other's
            files += protect_existing(state, host)
    return files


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
    """The line for git's hook. It acts in a new worktree, whose previous HEAD is all zeros."""
    folder = shlex.quote(f"./{_git('rev-parse', '--show-prefix')}")
    command = shlex.join([*program(), "hook", "worktrees"])
    return f'case "$1" in *[!0]*) ;; *) (cd {folder} && {command}) || true ;; esac'


def _git(*words: str) -> str:
    """Empty if git is missing, or fails."""
    try:
        done = subprocess.run(["git", *words], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")
