"""Requests about all of a file, or of the workspace."""

import threading
from collections.abc import Callable, Generator
from typing import Any

from lsprotocol import types
from pygls.feature_manager import assign_thread_attr

from ..features import actions, lens, outline
from ..features.file import File, Place, Span
from ..features.highlighting import KINDS, highlights
from ..features.hints import hints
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

_Answer = Callable[[File, Text, Any], Any]
_turn = threading.Lock()  # threads share Python evenly, so each one more would slow an edit


def _aside(method: str, options: Any = None) -> Callable[[_Answer], _Answer]:
    """Takes the file as it is now, and answers from a thread: a long list must not stop edits."""

    def register(answer: _Answer) -> _Answer:
        def in_turn(file: File, text: Text, params: Any) -> Any:
            with _turn:
                return answer(file, text, params)

        def handler(ls: Server, params: Any) -> Generator[Any, Any, Any]:
            found = ls.file(params.text_document)
            return (yield in_turn, (*found, params), None) if found else None

        assign_thread_attr(in_turn)  # type: ignore[no-untyped-call]
        handles(method, options)(handler)
        return answer

    return register


@_aside(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(file: File, text: Text, _: object) -> list[types.TextEdit]:
    return text.edits(actions.formatting(file))


@_aside(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _document_symbols(file: File, text: Text, _: object) -> list[types.DocumentSymbol]:
    def symbol(entry: outline.Entry) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=entry.name,
            kind=_SYMBOL_KINDS[entry.kind],
            range=text.range(entry.span),
            selection_range=text.range(entry.name_span),
            detail=entry.detail or None,
            children=[symbol(child) for child in entry.children] or None,
        )

    return [symbol(entry) for entry in outline.outline(file.source)]


@handles(types.WORKSPACE_SYMBOL)
def _symbols(ls: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    found = outline.search(params.query, ls.files.libraries())
    locations = ls.locations([Place(source, entry.name_span) for source, entry in found])
    return [
        types.SymbolInformation(location=location, name=entry.name, kind=_SYMBOL_KINDS[entry.kind])
        for (_, entry), location in zip(found, locations, strict=True)
    ]


@_aside(types.TEXT_DOCUMENT_FOLDING_RANGE)
def _folding_ranges(file: File, text: Text, _: object) -> list[types.FoldingRange]:
    ranges = []
    for span, is_comment in outline.folds(file.source):
        (first, _), (last, _) = map(text.position, span)
        if is_comment:
            ranges.append(types.FoldingRange(first, last, kind=types.FoldingRangeKind.Comment))
        elif last - 1 > first:  # the closing line stays in sight
            ranges.append(types.FoldingRange(first, last - 1))
    return ranges


@_aside(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
def _all_tokens(file: File, text: Text, _: object) -> types.SemanticTokens | None:
    is_short = len(file.source.document.chunks) <= MOST_HIGHLIGHTED
    return _tokens(file, text, Span(0, len(text.value))) if is_short else None


@_aside(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
def _some_tokens(
    file: File, text: Text, params: types.SemanticTokensRangeParams
) -> types.SemanticTokens:
    return _tokens(file, text, text.span(params.range))


def _tokens(file: File, text: Text, within: Span) -> types.SemanticTokens:
    data: list[int] = []
    last_line = last_column = 0
    for (start, end), kind in highlights(file, within):
        line, column = text.position(start)
        step = column - last_column if line == last_line else column
        data += line - last_line, step, text.width(text.value[start:end]), _KIND_NUMBERS[kind], 0
        last_line, last_column = line, column
    return types.SemanticTokens(data)


@_aside(types.TEXT_DOCUMENT_INLAY_HINT)
def _inlay_hints(file: File, text: Text, params: types.InlayHintParams) -> list[types.InlayHint]:
    return [
        types.InlayHint(types.Position(*text.position(at)), label)
        for at, label in hints(file, text.span(params.range))
    ]


@_aside(types.TEXT_DOCUMENT_CODE_LENS)
def _code_lenses(file: File, text: Text, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    return [types.CodeLens(text.range(span), data=[uri, name]) for name, span in lens.lenses(file)]


@handles(types.CODE_LENS_RESOLVE)
async def _resolve_lens(ls: Server, unresolved: types.CodeLens) -> types.CodeLens:
    """Editors ask only for the lenses in sight, so only those rules are replayed."""
    uri, name = unresolved.data or ("", "")
    path, title = path_of(uri), ""
    if (file := ls.files.file(path)) and (declared := lens.rule_named(file, name)):
        home = ls.files.home_of(path)
        traces = [home / one for one in ls.settings.traces]
        record = await ls.assistant.record(declared.rule, traces, home / ls.settings.bundle)
        title = lens.lens_text(file, declared, record)
    return types.CodeLens(unresolved.range, types.Command(title=title, command=""))
