"""What a hook finds out about the project: `$project`, and the uncommitted work in `$git`."""

import os

from scarc.rules.values import Json
from scarc.rules.views.path import is_under
from scarc.trust.locations import DEFAULT_BUNDLE

_SECONDS = 3  # for one repository. Past that `$git` is unknown, and rules assume the worst.
_STATUS = ("--porcelain=v2", "--branch", "-z", "--untracked-files=all", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}
_ONLY_DELETED = ("1 .D", "1 D.")  # git has all that these held


def project_root(cwd: str, workspace: str, bundle: str) -> str:
    """The host's word for it; else the bundle's folder; else the repository; else `cwd`.

    A linked worktree in which the agent works is a project of its own.
    """
    repository = _repository(cwd)
    folder, name = os.path.split(os.path.abspath(bundle))
    has_bundle = name == DEFAULT_BUNDLE and folder != os.path.expanduser("~")
    root = workspace or (folder if has_bundle and is_under(cwd, folder) else repository or cwd)
    is_elsewhere = repository and not is_under(root, repository)
    return repository if is_elsewhere and _is_linked_worktree(repository) else root


def git_facts(project: str, cwd: str) -> Json:
    """None if git cannot tell. A repository inside the project that holds `cwd` counts too."""
    roots = dict.fromkeys(map(_repository, [project, cwd if is_under(cwd, project) else project]))
    facts: dict[str, Json] = {"branch": None, "changed": [], "untracked": []}
    for root in roots:
        status = _status(root) if root else None
        if status is None:
            return None
        for entry in status.split("\0"):
            if entry.startswith("# branch.head "):
                branch = entry.split(" ", 2)[2]
                facts["branch"] = "HEAD" if branch == "(detached)" else branch
            elif entry.startswith("? "):
                facts["untracked"].append(os.path.join(root, entry[2:].rstrip("/")))
            elif entry[:1] in _FIELDS_BEFORE_PATH and not entry.startswith(_ONLY_DELETED):
                path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1]
                facts["changed"].append(os.path.join(root, path))
    return facts


def _status(root: str) -> str | None:
    import subprocess

    # It must not take the index's lock from the agent's own git commands.
    command = ["git", "--no-optional-locks", "status", *_STATUS]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def _repository(folder: str) -> str:
    """The top of the work tree, spelled as the folder is: git would resolve symbolic links."""
    while folder and not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        folder = "" if parent == folder else parent
    return folder


def _is_linked_worktree(root: str) -> bool:
    """Its `.git` is a file that names a folder under `worktrees`, and a submodule's is not."""
    try:
        with open(os.path.join(root, ".git"), "rb") as file:
            return b"/worktrees/" in file.read(4096)
    except OSError:
        return False
