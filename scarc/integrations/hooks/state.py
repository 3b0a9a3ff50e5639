"""Where a project's state is: one private folder for it and its git worktrees."""

import os
from contextlib import suppress

from scarc.trust.locations import DEFAULT_BUNDLE, config_folder, memory_path, state_folder
from scarc.trust.stored import digest_of

RECORD_FILE_BYTES = 8 << 20
RECORD_FILES = 4
_FIRST_PLACE = "scarc-first-place"  # in `.git`, which moves with the repository


class ProjectState:
    """The state of the project that holds a folder. Nothing is made until something is written."""

    def __init__(self, inside: str = ".") -> None:
        self.root = project_folder(inside)
        self.main_root = self.root  # the same folder in the main checkout
        place = os.path.realpath(self.root)
        top = _work_tree(self.root)
        self.git_folder = _shared_git_folder(top) if top else ""
        if self.git_folder:
            below = os.path.relpath(self.root, top)
            main, name = os.path.split(self.git_folder)
            if name == ".git" and not os.path.isdir(os.path.join(top, ".git")):
                self.main_root = os.path.normpath(os.path.join(main, below))
            first = _line_in(os.path.join(self.git_folder, _FIRST_PLACE)) or self.git_folder
            place = os.path.join(first, below)
        self.folder = os.path.join(state_folder(), "projects", digest_of(os.fsencode(place))[:32])
        self.record = os.path.join(self.folder, "record", "calls.jsonl")

    def record_files(self) -> list[str]:
        """The default record, oldest file first."""
        return files_of_record(self.record)

    def drop_oldest_calls(self) -> None:
        for full in self.record_files()[:-RECORD_FILES]:
            with suppress(FileNotFoundError):  # another hook came first
                os.unlink(full)

    def pin(self) -> None:
        """Keeps this state the project's, wherever its repository is moved."""
        path = os.path.join(self.git_folder, _FIRST_PLACE)
        if self.git_folder:
            with suppress(OSError), open(path, "xb") as stream:
                stream.write(os.fsencode(self.git_folder))


def personal_bundle() -> str:
    """The bundle of `scarc init --global`."""
    return os.path.join(config_folder(), DEFAULT_BUNDLE)


def history_stem(bundle: str) -> str:
    """How the files that keep the runs of a bundle's hooks begin."""
    return os.path.join(state_folder(), "history", os.path.basename(memory_path(bundle)))


def has_bundle(folder: str) -> bool:
    """Whether it has one now, or had one that a hook accepted."""
    path = os.path.join(folder, DEFAULT_BUNDLE)
    return os.path.lexists(path) or os.path.lexists(memory_path(path))


def project_folder(inside: str) -> str:
    """The nearest folder that has a bundle or is a work tree's top, or else the folder itself."""
    start = os.path.abspath(inside)
    return next((one for one in _upwards(start) if _has_git(one) or has_bundle(one)), start)


def files_of_record(path: str) -> list[str]:
    """FILE.1, FILE.2 and so on, and then FILE, as far as they exist."""
    folder, name = os.path.split(path)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    ends = [one.removeprefix(f"{name}.") for one in names if one.startswith(f"{name}.")]
    full = [f"{path}.{end}" for end in sorted(filter(str.isdecimal, ends), key=int)]
    return [*full, path] if name in names else full


def _upwards(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]


def _has_git(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _work_tree(folder: str) -> str:
    return next(filter(_has_git, _upwards(folder)), "")


def _shared_git_folder(top: str) -> str:
    """What `git rev-parse --git-common-dir` prints, without the time to start git."""
    own = os.path.join(top, ".git")
    if link := _line_in(own):
        own = os.path.join(top, link.removeprefix("gitdir: "))
    return os.path.realpath(os.path.join(own, _line_in(os.path.join(own, "commondir"))))


def _line_in(path: str) -> str:
    with suppress(OSError), open(path, "rb") as stream:
        return os.fsdecode(stream.readline(4096).rstrip(b"\r\n"))
    return ""
