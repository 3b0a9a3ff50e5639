"""The editor's folders and unsaved texts, and the libraries that they make up."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scarc.checker.cache import CheckCache
from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import DEFAULT_RULES, Library, load_library
from scarc.errors import InputError

from .features.file import File

_NOT_SEARCHED = frozenset({"node_modules", "venv", "site-packages", "__pycache__"})
_MOST_FOLDERS = 20_000  # a workspace may be a whole home folder
_FEW_RULES = 20  # are checked again at once, of those that use a let or a tool that has changed
_MOST_ROUNDS = 100  # for all the others, since each round goes through the whole library
_BETWEEN_ROUNDS = 0.003  # seconds, in which an edit can come in


@dataclass(eq=False)
class Project:
    """A `scars` folder, or a file outside any, with all that it imports."""

    root: Path
    memory: CheckCache = field(default_factory=CheckCache)
    library: Library | None = None  # None until it is loaded again
    paths: list[Path] = field(default_factory=list)  # the root, and open files not yet saved in it
    files: frozenset[Path] = frozenset()
    findings: list[Diagnostic] = field(default_factory=list)  # the prover's, on `library`

    @property
    def is_behind(self) -> bool:
        """Some rules still have the meaning that they had before a let or a tool changed."""
        return self.library is not None and bool(self.memory.outdated)

    def load(self, texts: Mapping[Path, str], most_again: int = _FEW_RULES) -> Library:
        """Raises InputError."""
        if self.library is None:
            self.paths = [self.root, *(path for path in texts if _rules_folder(path) == self.root)]
            self.library = load_library(
                self.paths, texts=texts, memory=self.memory, most_again=most_again
            )
            self.files = frozenset(filter(None, (one.source.path for one in self.library.modules)))
        return self.library

    async def catch_up(self, texts: Mapping[Path, str]) -> None:
        """Returns when every rule is checked against the latest text, or that cannot be read."""
        with suppress(InputError):
            self.load(texts)
            while self.is_behind:
                self.library = None
                self.load(texts, max(_FEW_RULES, len(self.memory.rules) // _MOST_ROUNDS))
                await asyncio.sleep(_BETWEEN_ROUNDS)
                self.load(texts)

    def may_read(self, path: Path) -> bool:
        """A file that is new may be one that an import has been missing."""
        is_missing = self.library and any(one.code == "import" for one in self.library.diagnostics)
        is_near = path in self.files or path.is_relative_to(self.root) or bool(is_missing)
        return is_near or (not is_rules(path.name) and self.has_files_in(path))

    def has_files_in(self, folder: Path) -> bool:
        return any(file.is_relative_to(folder) for file in (self.root, *self.files))


class Workspace:
    """Every path here is resolved."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self.texts: dict[Path, str] = {}
        self._projects: dict[Path, Project] = {}

    def set_text(self, path: Path, text: str | None) -> None:
        """None where the file is no longer open."""
        if text is None:
            self.texts.pop(path, None)
        else:
            self.texts[path] = text
        self.touch(path)

    def touch(self, path: Path) -> None:
        """Notes that a file has changed."""
        for project in self._projects.values():
            if project.may_read(path):
                project.library, project.findings = None, []

    def is_folder_of_rules(self, path: Path) -> bool:
        """Whether it held rules until now, or is new where rules are kept."""
        if any(project.has_files_in(path) for project in self._projects.values()):
            return True
        return DEFAULT_RULES.name in path.parts and os.path.isdir(path)

    def project_of(self, path: Path) -> Project:
        root = _rules_folder(path) or path
        return self._projects.get(root) or self._projects.setdefault(root, Project(root))

    def file(self, path: Path) -> File | None:
        try:
            library = self.project_of(path).load(self.texts)
        except InputError:
            return None
        modules = (module for module in library.modules if module.source.path == path)
        return next((File(library, module) for module in modules), None)

    def shown_projects(self) -> list[Project]:
        """Those with an open file, and the `scars` folder of each of the workspace's folders."""
        folders = [folder / DEFAULT_RULES for folder in self.folders]
        paths = [*self.texts, *filter(os.path.isdir, folders)]
        return list(dict.fromkeys(map(self.project_of, paths)))

    def libraries(self, *also: Path) -> Iterator[Library]:
        """All that can be read, for what looks across the workspace."""
        found = (file for folder in self.folders for file in _rule_files_under(folder))
        for project in dict.fromkeys(map(self.project_of, [*also, *self.texts, *found])):
            try:
                yield project.load(self.texts)
            except InputError:
                continue

    def home_of(self, path: Path) -> Path:
        """Where scarc would be run for this file, and so where its bundle and traces are."""
        if rules := _rules_folder(path):
            return rules.parent
        holders = [folder for folder in self.folders if path.is_relative_to(folder)]
        return max(holders, default=path.parent)


def is_rules(name: str) -> bool:
    return name.lower().endswith(".scar")


def _rules_folder(path: Path) -> Path | None:
    """The nearest `scars` folder that `scarc check` would find this file in."""
    if path.name != DEFAULT_RULES.name and not is_rules(path.name):
        return None
    for place in (path, *path.parents):
        if place.name == DEFAULT_RULES.name and os.path.isdir(place):
            return place
        if place.name.startswith("."):
            break
    return None


def _rule_files_under(folder: Path) -> Iterator[Path]:
    for _, (parent, folders, names) in zip(range(_MOST_FOLDERS), os.walk(folder), strict=False):
        folders[:] = sorted(one for one in folders if one[0] != "." and one not in _NOT_SEARCHED)
        files = (os.path.join(parent, name) for name in sorted(names) if is_rules(name))
        yield from (Path(file).resolve() for file in files if os.path.isfile(file))
