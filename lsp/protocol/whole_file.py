"""Requests about all of a file, or of the workspace."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from lsprotocol import types

from ..features import actions, lens, outline
from ..features.file import File, Place, Span
from ..features.highlighting import KINDS, highlights
from ..features.hints import hints
from .answers import Encoded
from .documents import path_of
from .server import Server, handles
from .text import Text

MOST_HIGHLIGHTED = 2_000  # declarations; of a longer file, editors ask for the part that they show

_LEGEND = types.SemanticTokensLegend(token_types=KINDS, token_modifiers=[])
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_SYMBOL_KINDS = {
    "rule": types.SymbolKind.Class,
    "let": types.SymbolKind.Variable,
    "tool": types.SymbolKind.Interface,
    "field": types.SymbolKind.Field,
}

_Answer = Encoded | types.ResponseError | None
_Items = Callable[[File, Text, Any], Iterator[Any]]


async def _listed(ls: Server, method: str, params: Any, items: _Items) -> _Answer:
    """About the file as it is now, whatever edits come while the list is made."""
    uri = params.text_document.uri
    if not (found := ls.file(params.text_document)):
        return None
    version = ls.documents.version(path_of(uri))
    return await ls.long_lists.encoded((method, uri), version, items(*found, params))


def _lists(method: str) -> Callable[[_Items], _Items]:
    def register(items: _Items) -> _Items:
        @handles(method)
        async def handler(ls: Server, params: Any) -> _Answer:
            return await _listed(ls, method, params, items)

        return items

    return register


@handles(types.TEXT_DOCUMENT_FORMATTING)
async def _formatting(
    ls: Server, params: types.DocumentFormattingParams
) -> list[types.TextEdit] | None:
    if not (found := ls.file(params.text_document)):
        return None
    file, text = found
    return text.edits(await asyncio.to_thread(actions.formatting, file))


@_lists(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _document_symbols(file: File, text: Text, _: object) -> Iterator[types.DocumentSymbol]:
    def symbol(entry: outline.OutlineItem) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=entry.name,
            kind=_SYMBOL_KINDS[entry.kind],
            range=text.range(entry.span),
            selection_range=text.range(entry.name_span),
            detail=entry.detail or None,
            children=[symbol(child) for child in entry.children] or None,
        )

    return map(symbol, outline.outline(file.source))


@handles(types.WORKSPACE_SYMBOL)
def _symbols(ls: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    found = outline.search(params.query, ls.files.libraries())
    locations = ls.locations([Place(source, entry.name_span) for source, entry in found])
    return [
        types.SymbolInformation(location=location, name=entry.name, kind=_SYMBOL_KINDS[entry.kind])
        for (_, entry), location in zip(found, locations, strict=True)
    ]


@_lists(types.TEXT_DOCUMENT_FOLDING_RANGE)
def _folding_ranges(file: File, text: Text, _: object) -> Iterator[types.FoldingRange]:
    for span, is_comment in outline.folds(file.source):
        (first, _), (last, _) = map(text.position, span)
        if is_comment:
            yield types.FoldingRange(first, last, kind=types.FoldingRangeKind.Comment)
        elif last - 1 > first:  # the closing line stays in sight
            yield types.FoldingRange(first, last - 1)


@handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
async def _all_tokens(ls: Server, params: types.SemanticTokensParams) -> _Answer:
    found = ls.file(params.text_document)
    if not found or len(found[0].source.document.chunks) > MOST_HIGHLIGHTED:
        return None
    return _as_tokens(await _listed(ls, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, params, _tokens))


@handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
async def _some_tokens(ls: Server, params: types.SemanticTokensRangeParams) -> _Answer:
    return _as_tokens(await _listed(ls, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, params, _tokens))


def _as_tokens(data: _Answer) -> _Answer:
    return Encoded(f'{{"data": {data}}}') if isinstance(data, Encoded) else data


def _tokens(
    file: File, text: Text, params: types.SemanticTokensParams | types.SemanticTokensRangeParams
) -> Iterator[tuple[int, ...]]:
    within = Span(0, len(text.value))
    if isinstance(params, types.SemanticTokensRangeParams):
        within = text.span(params.range)
    last_line = last_column = 0
    for (start, end), kind in highlights(file, within):
        line, column = text.position(start)
        step = column - last_column if line == last_line else column
        yield line - last_line, step, text.width(text.value[start:end]), _KIND_NUMBERS[kind], 0
        last_line, last_column = line, column


@_lists(types.TEXT_DOCUMENT_INLAY_HINT)
def _inlay_hints(
    file: File, text: Text, params: types.InlayHintParams
) -> Iterator[types.InlayHint]:
    for at, label in hints(file, text.span(params.range)):
        yield types.InlayHint(types.Position(*text.position(at)), label)


@_lists(types.TEXT_DOCUMENT_CODE_LENS)
def _code_lenses(file: File, text: Text, params: types.CodeLensParams) -> Iterator[types.CodeLens]:
    for key, span in lens.lenses(file):
        yield types.CodeLens(text.range(span), data=[params.text_document.uri, key])


@handles(types.CODE_LENS_RESOLVE)
async def _resolve_lens(ls: Server, unresolved: types.CodeLens) -> types.CodeLens:
    """Editors ask only for the lenses in sight, so only those rules are replayed."""
    uri, key = unresolved.data or ("", "")
    path, title = path_of(uri), ""
    file, _ = await ls.settled_file(types.TextDocumentIdentifier(uri)) or (None, None)
    if file and (declared := lens.rule_for(file, key)):
        home = ls.files.home_of(path)
        traces = [home / one for one in ls.settings.traces]
        record = await ls.assistant.record(declared.rule, traces, home / ls.settings.bundle)
        title = lens.lens_text(file, declared, record)
    return types.CodeLens(unresolved.range, types.Command(title=title, command=""))
