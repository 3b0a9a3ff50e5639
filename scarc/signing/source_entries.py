"""A library's rules as a bundle holds them, without checking again those already signed.

Checking a large library leaves receipts in the user's state folder: each says that the text of one
declaration, under the library's lets, imports and tools, checked cleanly and gave one signed rule.
A receipt holds only hashes, so it can never put into a bundle what was not in it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from scarc import __version__
from scarc.checker.library import DEFAULT_RULES, Examples, Library, Module, load_library, rule_files
from scarc.errors import InputError
from scarc.files import read_text, write_atomically
from scarc.rules.patterns import utf8
from scarc.syntax import tree
from scarc.trust.entry import Entry, entry_for
from scarc.trust.locations import state_folder

MANY_RULES = 500  # fewer are checked in a tenth of a second

_BEFORE_RULE = re.compile(r"(?<=\n)(?=Constraint \w+ *\{)")


class SourceEntries(NamedTuple):
    """`examples` may lack those of the rules that are signed as they stand."""

    entries: list[Entry]
    examples: Examples


def source_entries(paths: Sequence[Path], signed: Iterable[Entry] = ()) -> SourceEntries:
    """Raises RuleError on any error, a failing example included."""
    pieces = {file.resolve(): _BEFORE_RULE.split(read_text(file)) for file in rule_files(paths)}
    if sum(map(len, pieces.values())) < MANY_RULES:
        library = _Check(paths, pieces, {}).library.sound()
        return SourceEntries(_entries(library), library.examples)
    roots = (str(path.resolve()) for path in paths or [DEFAULT_RULES])
    store = Path(state_folder(), "checked", _hash(*roots))
    scope, receipts = _read(store)
    by_mark = {_mark(entry): entry for entry in signed} if receipts else {}
    known = {key: by_mark[mark] for key, mark in receipts.items() if mark in by_mark}
    check = _Check(paths, pieces, known)
    if check.skipped and not check.is_conclusive(scope):
        check = _Check(paths, pieces, {})
    entries = _entries(check.library.sound())
    fresh = {key: receipts[key] for key, _ in check.skipped} | check.receipts(entries)
    with suppress(InputError):  # without it, the next check is slower and no different
        write_atomically(store, json.dumps([check.scope, fresh]))
    unchanged = (Entry(*entry[:3], 0, "") for _, entry in check.skipped)
    return SourceEntries([*unchanged, *entries], check.library.examples)


class _Check:
    """Loads the library without the declarations that are `known`."""

    def __init__(
        self, paths: Sequence[Path], pieces: dict[Path, list[str]], known: dict[str, Entry]
    ) -> None:
        self.skipped: list[tuple[str, Entry]] = []
        self._left: dict[Path, list[str]] = {}
        self._first_gap: dict[Path | None, int] = {}
        for file, texts in pieces.items():
            left = self._left[file] = []
            for text in texts:
                if known and (key := _hash(str(file), text)) in known:
                    self.skipped.append((key, known[key]))
                    if file not in self._first_gap:
                        self._first_gap[file] = sum(map(len, left))
                else:
                    left.append(text)
        texts_left = {file: "".join(left) for file, left in self._left.items()}
        self.library = load_library(paths, texts=texts_left)
        modules = self.library.modules
        self._imported = {inner for module in modules for inner in module.imports.values()}
        self._setting = {module: _setting(module) for module in modules}
        setting = (
            f"{module.source.path}\0{module.source.text[start:end]}"
            for module, spans in self._setting.items()
            for start, end in spans
        )
        self.scope = _hash(__version__, *setting)

    def is_conclusive(self, scope: str) -> bool:
        """Whether the whole library would give the same. Errors are reported from the whole."""
        names = Counter(entry.rule.name for _, entry in self.skipped)
        names.update(rule.name for rule in self.library.rules)
        return (
            scope == self.scope
            and not self.library.errors
            and max(names.values()) == 1
            and all(
                self._is_settled(module, self._first_gap[module.source.path])
                for module in self.library.modules
                if module.source.path in self._first_gap
            )
        )

    def _is_settled(self, module: Module, offset: int) -> bool:
        """Whether a rule here sees all of its file's lets, and no `except` can name it."""
        spans = self._setting[module]
        return module not in self._imported and (not spans or spans[-1][1] <= offset)

    def receipts(self, entries: list[Entry]) -> dict[str, str]:
        marks = {entry.rule.name: _mark(entry) for entry in entries}
        found = {}
        for module in self.library.modules:
            own = [one for one in module.rules if one.source is module.source]
            starts = [one.offset + one.node.start for one in own] + [len(module.source.text)]
            rule_at = dict(zip(pairwise(starts), own, strict=True))
            texts = self._left.get(module.source.path or Path(), [])
            for start, end in pairwise(accumulate(map(len, texts), initial=0)):
                declared = rule_at.get((start, end))
                if declared and declared.rule.name in marks and self._is_settled(module, start):
                    key = _hash(str(module.source.path), module.source.text[start:end])
                    found[key] = marks[declared.rule.name]
        return found


def _setting(module: Module) -> list[tuple[int, int]]:
    """Where the lets, imports and tools are: all that a rule's meaning can depend on."""
    return [
        (offset + node.start, offset + node.end)
        for offset, chunk in module.source.document.placed()
        for node in chunk.declarations
        if not isinstance(node, tree.Constraint)
    ]


def _entries(library: Library) -> list[Entry]:
    return [entry_for(rule) for rule in library.rules if rule.mode != "off"]


def _mark(entry: Entry) -> str:
    rule = entry.rule
    return _hash(entry.id, rule.name, rule.risk, rule.mode, repr((rule.reason, rule.instead)))


def _hash(*parts: str) -> str:
    return sha256(utf8("\0".join(parts))).hexdigest()[:32]


def _read(store: Path) -> tuple[str, dict[str, str]]:
    try:
        scope, receipts = json.loads(store.read_bytes())
        return str(scope), {str(key): str(mark) for key, mark in receipts.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return "", {}
