"""Definition, references and rename."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from scarc.checker.aliases import ToolRef
from scarc.checker.library import Library
from scarc.errors import ScarcError
from scarc.rules.notation import RESERVED, is_name
from scarc.syntax import tree

from .file import Cursor, File, Place, Span, up_to
from .lets import Scopes, mentions


class Symbol(NamedTuple):
    """A name, where it was found, and where it is defined, if anywhere."""

    kind: Literal["let", "rule", "tool", "argument", "file"]
    name: str
    span: Span
    definition: Place | None

    @property
    def identity(self) -> tuple[str, str, Path | None, Span | None]:
        """The same in every library that holds the definition."""
        if self.definition is None or self.kind == "tool":
            return self.kind, self.name, None, None
        return self.kind, self.name, self.definition.source.path, self.definition.span


def symbol_at(file: File, at: int) -> Symbol | None:
    return _Finder(file).symbol_at(at)


def references(
    symbol: Symbol, libraries: Iterable[Library], *, with_definition: bool = True
) -> list[Place]:
    places: dict[tuple[Path | None, Span], Place] = {}
    for file, span in _mentions_of(symbol, libraries):
        places.setdefault((file.source.path, span), Place(file.source, span))
    if symbol.definition and not with_definition:
        places.pop((symbol.definition.source.path, symbol.definition.span), None)
    return list(places.values())


def renameable(file: File, at: int) -> tuple[Symbol, Span]:
    """The symbol, and the part of it that a new name replaces. Raises ScarcError."""
    symbol = symbol_at(file, at)
    if symbol is None or symbol.definition is None or symbol.kind not in ("let", "rule"):
        raise ScarcError("Only a rule or a let can be renamed.")
    if symbol.definition.source.is_standard:
        raise ScarcError(f"`{symbol.name}` belongs to the standard library.")
    return symbol, _bare(symbol, symbol.span)


def rename(file: File, at: int, name: str, libraries: Iterable[Library]) -> tuple[list[Place], str]:
    """The places to change, and their new text. Raises ScarcError where a meaning could change."""
    symbol, _ = renameable(file, at)
    name = name.removeprefix("@") if symbol.kind == "let" else name
    if not is_name(name) or (symbol.kind == "rule" and name in RESERVED):
        raise ScarcError(f"`{name}` is not a name: use letters, digits and `_`.")
    libraries = list(libraries)
    places = references(symbol, libraries)
    assert symbol.definition
    for library in libraries if name != symbol.name else ():
        paths = {module.source.path for module in library.modules}
        if symbol.definition.source.path in paths and name in _taken(library, symbol):
            raise ScarcError(f"There is already a {symbol.kind} called `{name}`.")
    return [Place(source, _bare(symbol, span)) for source, span in places], name


def _bare(symbol: Symbol, span: Span) -> Span:
    return Span(span.start + (symbol.kind == "let"), span.end)


def _taken(library: Library, symbol: Symbol) -> set[str]:
    if symbol.kind == "let":
        holders = (module for module in library.modules if symbol.name in module.lets)
        return {name for module in holders for name in module.lets}
    unsound = (name for module in library.modules for name in module.unsound)
    return {*unsound, *(one.rule.name for module in library.modules for one in module.rules)}


def _mentions_of(symbol: Symbol, libraries: Iterable[Library]) -> Iterator[tuple[File, Span]]:
    for library in libraries:
        for module in library.modules:
            file = File(library, module)
            finder = _Finder(file)
            at = module.source.text.find(symbol.name) if symbol.name else -1
            while at >= 0:
                found = finder.symbol_at(at + 1)
                if found and found.identity == symbol.identity:
                    yield file, found.span
                at = module.source.text.find(symbol.name, at + len(symbol.name))


class _Finder:
    def __init__(self, file: File) -> None:
        self._file = file
        self._scopes = Scopes()

    def symbol_at(self, at: int) -> Symbol | None:
        file = self._file
        for name, span in mentions(*file.chunk_at(at)):
            if span.start <= at <= span.end:
                let = self._scopes.resolve(file.module, name, span)
                return Symbol("let", name, span, let.place if let else None)
        cursor = file.cursor(at)
        return self._symbol_of(cursor) if len(cursor.nodes) > 1 else None

    def _symbol_of(self, cursor: Cursor) -> Symbol | None:
        source, (*_, parent, node) = self._file.source, cursor.nodes
        span = Span.of(node, cursor.offset)
        match parent, node:
            case tree.Constraint(), tree.Word(text=name):
                return Symbol("rule", name, span, Place(source, span))
            case tree.Import() as imported, tree.Word(text=name):
                inner = self._file.module.imports.get(imported)
                rules = (one for one in (inner.rules if inner else ()) if one.rule.name == name)
                places = (Place(one.source, Span.of(one.node.name, one.offset)) for one in rules)
                return Symbol("rule", name, span, next(places, None))
            case tree.Import() as imported, tree.Literal(value=path):
                inner = self._file.module.imports.get(imported)
                top = Place(inner.source, Span(0, 0)) if inner else None
                return Symbol("file", str(path), span, top)
            case _, tree.ToolName(text=name) as tool:
                tools = self._tools_for(ToolRef.of(tool))
                places = (Place(file.source, Span.of(one.name, at)) for one, file, at in tools)
                return Symbol("tool", name, span, next(places, None))
            case tree.Field(key=key), tree.Word(text=name) if node is key:
                return Symbol("argument", name, span, Place(source, span))
            case tree.Subject() as subject, tree.Word(text=name):
                shape = self._file.shape(up_to(subject, node), self._file.scope_at(cursor))
                return Symbol("argument", name, span, self._place_of(shape.declaration))
        return None

    def _place_of(self, field: tree.Field | None) -> Place | None:
        for tool, file, offset in self._declared_tools if field else ():
            if field and field.end <= tool.end and any(one is field for one in tree.walk(tool)):
                return Place(file.source, Span.of(field.key, offset))
        return None

    def _tools_for(self, ref: ToolRef) -> list[tuple[tree.Tool, File, int]]:
        """The declarations of a tool under any of its names; those by pattern last."""
        names = self._file.library.catalog.aliases.names(ref)
        found = [
            one for one in self._declared_tools if any(map(ToolRef.of(one[0].name).includes, names))
        ]
        return sorted(found, key=lambda one: (one[0].name.is_pattern, one[0].name.text != ref.text))

    @cached_property
    def _declared_tools(self) -> list[tuple[tree.Tool, File, int]]:
        return [
            (node, File(self._file.library, module), offset)
            for module in self._file.library.modules
            for offset, chunk in module.source.document.placed()
            for node in chunk.declarations
            if isinstance(node, tree.Tool)
        ]
