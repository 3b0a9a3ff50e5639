"""What an editor does with a language server, over pytest-lsp's client."""

import asyncio
import re

from lsprotocol import types
from pytest_lsp import client_capabilities

CURSOR = "‸"

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    """It keeps its own copy of each text, and counts positions in its own way."""

    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.texts, self.versions = {}, {}

    async def start(self, encoding="utf-16", options=None):
        capabilities = client_capabilities("visual-studio-code")
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        capabilities.workspace.did_change_watched_files = None
        capabilities.workspace.code_lens = None  # this client cannot be asked to refresh
        self.codec, self.unit = _CODECS[encoding]
        folders = [types.WorkspaceFolder(self.folder.as_uri(), "project")]
        params = types.InitializeParams(
            capabilities, workspace_folders=folders, initialization_options=options
        )
        return (await self.client.initialize_session(params)).capabilities

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        return (self.folder / name).as_uri()

    def open(self, name, text):
        uri = name if ":" in name else (self.folder / name).as_uri()
        self.texts[uri], self.versions[uri] = text, 1
        item = types.TextDocumentItem(uri, "scar", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def replace(self, uri, old, new):
        self.apply(uri, [types.TextEdit(self.range(uri, old), new)])

    def apply(self, uri, edits):
        changes = []
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            text, (start, end) = self.texts[uri], self.span(uri, edit.range)
            self.texts[uri] = text[:start] + edit.new_text + text[end:]
            changes.append(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def position(self, uri, offset):
        *above, line = re.split(r"\r\n|\n", self.texts[uri][:offset])
        return types.Position(
            len(above), len(line.encode(self.codec, "surrogatepass")) // self.unit
        )

    def range(self, uri, text):
        start = self.texts[uri].index(text)
        return types.Range(self.position(uri, start), self.position(uri, start + len(text)))

    def span(self, uri, where):
        positions = [self.position(uri, at) for at in range(len(self.texts[uri]) + 1)]
        return positions.index(where.start), positions.index(where.end)

    def text_of(self, uri, where):
        return self.texts[uri][slice(*self.span(uri, where))]

    def at(self, uri, text):
        """The arguments of a request about the start of some text."""
        return {
            "text_document": types.TextDocumentIdentifier(uri),
            "position": self.range(uri, text).start,
        }

    async def diagnostics(self, uri, *codes):
        """Waits until these are the file's diagnostics."""
        async with asyncio.timeout(90):
            while uri not in self.client.diagnostics or [
                one.code for one in self.client.diagnostics[uri]
            ] != list(codes):
                await asyncio.sleep(0.01)
        return self.client.diagnostics[uri]

    async def actions(self, uri, text):
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(uri), self.range(uri, text), types.CodeActionContext([])
        )
        return {
            one.title: one.edit.changes
            for one in await self.client.text_document_code_action_async(params)
        }

    async def lenses(self, uri):
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        lenses = await self.client.text_document_code_lens_async(params)
        return [(await self.client.code_lens_resolve_async(one)).command.title for one in lenses]
