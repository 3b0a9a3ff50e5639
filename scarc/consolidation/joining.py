"""Several files of a library as one text that means the same in another place."""

import os
from collections.abc import Container, Iterator
from itertools import count
from pathlib import Path

from scarc.checker.library import Library, Module
from scarc.library.edits import Edit, edited, removal
from scarc.rules.notation import json_text
from scarc.syntax import tree


def joined(library: Library, files: Container[Path | None], target: Path) -> str:
    """Imports among the files go, a let whose name is taken is renamed, and other imports stay."""
    return _Joiner(library, files, target).text()


class _Joiner:
    def __init__(self, library: Library, files: Container[Path | None], target: Path) -> None:
        self._folder = target.resolve().parent
        self._modules = [module for module in library.modules if module.source.path in files]
        self._in_force = {(one.source, one.offset, one.node) for one in library.declared}
        self._taken = {name for m in library.modules if m not in self._modules for name in m.lets}
        self._names: dict[Module, dict[str, str]] = {}
        self._pieces: list[str] = []

    def text(self) -> str:
        for module in self._modules:
            self._add(module)
        return "\n".join(piece.strip("\n") + "\n" for piece in self._pieces if piece.strip())

    def _add(self, module: Module) -> None:
        if module in self._names or module not in self._modules:
            return
        self._names[module] = {}
        for inner in module.imports.values():
            self._add(inner)
        edits = list(self._edits(module))
        # A rule that an import leaves out is no part of the library.
        for one in module.rules:
            if (
                one.source is module.source
                and (one.source, one.offset, one.node) not in self._in_force
            ):
                cut = removal(one)
                edits = [*(edit for edit in edits if not cut.start <= edit.start < cut.end), cut]
        self._pieces.append(edited(module.source.text, edits))

    def _edits(self, module: Module) -> Iterator[Edit]:
        names, own = self._names[module], set[str]()
        for offset, chunk in module.source.document.placed():
            for node in chunk.declarations:
                if isinstance(node, tree.Import):
                    inner = module.imports[node]
                    brought = self._names.get(inner, {})
                    names.update({n: brought.get(n, n) for n in inner.lets if n not in own})
                    yield self._import_edit(node, inner, offset)
                    continue
                uses = tree.walk(node.value if isinstance(node, tree.Let) else node)
                found = [(use, names[use.name]) for use in uses if isinstance(use, tree.LetName)]
                if isinstance(node, tree.Let):
                    own.add(node.name.name)
                    names[node.name.name] = self._free_name(node.name.name)
                    found.append((node.name, names[node.name.name]))
                yield from (Edit(offset + n.start, offset + n.end, f"@{new}") for n, new in found)

    def _import_edit(self, node: tree.Import, inner: Module, offset: int) -> Edit:
        if inner in self._modules:
            return Edit(offset + node.start, offset + node.end, "")
        written = node.path.spelling
        if inner.source.path and not inner.source.is_standard:
            path = os.path.relpath(inner.source.path, self._folder)
            written = json_text(f"./{path}" if path.startswith("std/") else path)
        return Edit(offset + node.path.start, offset + node.path.end, written)

    def _free_name(self, name: str) -> str:
        names = (name if number == 1 else f"{name}_{number}" for number in count(1))
        free = next(one for one in names if one not in self._taken)
        self._taken.add(free)
        return free
