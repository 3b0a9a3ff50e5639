"""Requests about one place in a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lsprotocol import types

from scarc.errors import ScarcError
from scarc.library.edits import Edit

from ..features import actions, navigation
from ..features.completion import completions
from ..features.file import File
from ..features.hover import hover, with_examples
from .answers import TEXT_HAS_CHANGED, refusal
from .diagnostics import diagnostic
from .documents import path_of
from .server import Server, handles

_Kind = types.CompletionItemKind
_KINDS = {
    "keyword": _Kind.Keyword,
    "operator": _Kind.Operator,
    "tool": _Kind.Class,
    "field": _Kind.Field,
    "choice": _Kind.EnumMember,
    "view": _Kind.Function,
    "let": _Kind.Variable,
    "variable": _Kind.Constant,
    "file": _Kind.File,
    "rule": _Kind.Reference,
    "snippet": _Kind.Snippet,
}


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


@handles(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=list('.@$"(')))
def _completion(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem] | None:
    if not (found := ls.file(params.text_document)):
        return None
    file, text = found
    span, options = completions(file, text.offset(params.position))
    takes_snippets = ls.supports("text_document.completion.completion_item.snippet_support")
    replaced, is_quoted = text.range(span), text.value.startswith(('"', "`"), *span)
    return [
        types.CompletionItem(
            label=one.label,
            kind=_KINDS[one.kind],
            detail=one.detail or None,
            documentation=_markdown(one.about) if one.about else None,
            sort_text=f"{place:05}",
            filter_text=one.text if is_quoted else one.label,
            text_edit=types.TextEdit(replaced, one.snippet or one.text),
            insert_text_format=types.InsertTextFormat.Snippet if one.snippet else None,
        )
        for place, one in enumerate(options)
        if takes_snippets or not one.snippet
    ]


@handles(types.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if not (found := await ls.settled_file(params.text_document)):
        return None
    file, text = found
    if not (shown := hover(file, text.offset(params.position))):
        return None
    examples = await ls.assistant.examples(shown.rule) if shown.rule else []
    return types.Hover(_markdown(with_examples(shown.text, examples)), text.range(shown.span))


def _symbol(
    ls: Server, params: types.DefinitionParams | types.ReferenceParams
) -> navigation.Symbol | None:
    found = ls.file(params.text_document)
    return navigation.symbol_at(found[0], found[1].offset(params.position)) if found else None


@handles(types.TEXT_DOCUMENT_DEFINITION)
def _definition(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    symbol = _symbol(ls, params)
    return ls.locations([symbol.definition]) if symbol and symbol.definition else None


@handles(types.TEXT_DOCUMENT_REFERENCES)
def _references(ls: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if not (symbol := _symbol(ls, params)):
        return None
    libraries = ls.files.libraries(path_of(params.text_document.uri))
    is_wanted = params.context.include_declaration
    return ls.locations(navigation.references(symbol, libraries, with_definition=is_wanted))


@handles(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(
    ls: Server, params: types.PrepareRenameParams
) -> types.Range | types.ResponseError | None:
    if not (found := ls.file(params.text_document)):
        return None
    file, text = found
    try:
        return text.range(navigation.renameable(file, text.offset(params.position))[1])
    except ScarcError as error:
        return refusal(error)


@handles(types.TEXT_DOCUMENT_RENAME)
def _rename(
    ls: Server, params: types.RenameParams
) -> types.WorkspaceEdit | types.ResponseError | None:
    if not (found := ls.file(params.text_document)):
        return None
    file, text = found
    libraries = ls.files.libraries(path_of(params.text_document.uri))
    try:
        places, name = navigation.rename(
            file, text.offset(params.position), params.new_name, libraries
        )
    except ScarcError as error:
        return refusal(error)
    changes: dict[str, list[types.TextEdit]] = {}
    for location in ls.locations(places):
        changes.setdefault(location.uri, []).append(types.TextEdit(location.range, name))
    return types.WorkspaceEdit(changes)


@handles(
    types.TEXT_DOCUMENT_CODE_ACTION,
    types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix]),
)
async def _code_actions(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction] | types.ResponseError:
    if not (found := await ls.settled_file(params.text_document)):
        return []
    file, text = found
    span, project = text.span(params.range), ls.files.project_of(path_of(params.text_document.uri))
    # A fix for what is under the cursor does not wait for the prover.
    offered = list(actions.fixes(file, span, project.findings))
    if not offered:
        offered += actions.raw_string(file, span.start)
        # Editors also ask unbidden at each move of the cursor: then only a rule's heading counts.
        is_unbidden = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        declared = (file.rule_headed_at if is_unbidden else file.rule_at)(span.start)
        if declared and not actions.is_mistaken(file, declared):
            offered += await ls.assistant.rewrites(project.paths, file.library, declared)
    if project.library is not file.library:
        return TEXT_HAS_CHANGED
    return [
        types.CodeAction(
            title=one.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic(one.fixes, text)] if one.fixes else None,
            is_preferred=bool(one.fixes),
            edit=_workspace_edit(ls, file, one.edits),
        )
        for one in offered
    ]


def _workspace_edit(
    ls: Server, file: File, edits: Mapping[Path | None, Sequence[Edit]]
) -> types.WorkspaceEdit:
    sources = (module.source for module in file.library.modules if module.source.path in edits)
    return types.WorkspaceEdit(
        {
            ls.documents.uri(one.path): ls.documents.text(one).edits(edits[one.path])
            for one in sources
        }
    )
