"""The server's state, and the notifications that keep it up to date."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from scarc import __version__
from scarc.checker.imports import standard_folder
from scarc.trust.locations import DEFAULT_BUNDLE

from ..background.assistant import Assistant
from ..features.file import File, Place
from ..workspace import Workspace, is_rules
from .answers import Protocol
from .diagnostics import Publisher
from .documents import Documents, path_of
from .long_lists import LongLists
from .text import Text

Handler = TypeVar("Handler", bound=Callable[..., Any])

DEFAULT_TRACES = ("traces", "traces.json", "traces.jsonl")

_RECORDS = ("bundle", "json", "jsonl", "gz", "zst")
_WATCHED = f"**/*.{{scar,{','.join(_RECORDS)}}}"
_handlers: list[tuple[str, Any, Callable[..., Any]]] = []


class Settings(NamedTuple):
    """Paths are relative to the folder that holds `scars/`."""

    traces: tuple[str, ...] = DEFAULT_TRACES
    bundle: str = DEFAULT_BUNDLE

    @classmethod
    def of(cls, options: Any) -> "Settings":
        match options:
            case {"traces": list(traces), **others}:
                return cls.of(others)._replace(traces=tuple(map(str, traces)))
            case {"bundle": str(bundle)} if bundle:
                return cls(bundle=bundle)
        return cls()


def handles(method: str, options: Any = None) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _handlers.append((method, options, handler))
        return handler

    return register


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("scarc", __version__, protocol_cls=Protocol)
        self.settings = Settings()
        self.files = Workspace()
        self.documents = Documents(self.files)
        self.assistant = Assistant()
        self.long_lists = LongLists()
        send = self.text_document_publish_diagnostics
        self.publisher = Publisher(
            self.files, self.documents, self.assistant, send, self.refresh_lenses
        )
        for method, options, handler in _handlers:
            self.feature(method, options)(handler)

    def file(self, document: types.TextDocumentIdentifier) -> tuple[File, Text] | None:
        file = self.files.file(path_of(document.uri))
        return (file, self.documents.text(file.source)) if file else None

    async def settled_file(
        self, document: types.TextDocumentIdentifier
    ) -> tuple[File, Text] | None:
        await self.files.project_of(path_of(document.uri)).catch_up(self.files.texts)
        return self.file(document)

    def refresh_lenses(self) -> None:
        """An editor asks again only for the file that is edited, and not for its users."""
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def locations(self, places: list[Place]) -> list[types.Location]:
        texts = {source: self.documents.text(source) for source in {one.source for one in places}}
        return [
            types.Location(self.documents.uri(source.path), texts[source].range(span))
            for source, span in places
        ]

    def supports(self, capability: str) -> bool:
        """`capability` is a dotted path into the client's, any step of which may be missing."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)


def _folders(ls: Server) -> list[Path]:
    return [path_of(folder.uri) for folder in ls.workspace.folders.values()]


@handles(types.INITIALIZE)
def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.settings = Settings.of(params.initialization_options)
    ls.documents.encoding = types.PositionEncodingKind(ls.workspace.position_encoding).value
    root = ls.workspace.root_uri
    ls.files.folders = _folders(ls) or ([path_of(root)] if root else [])


@handles(types.INITIALIZED)
def _initialized(ls: Server, _: types.InitializedParams) -> None:
    if ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        # A folder that comes or goes is one event, with none for the files in it.
        folders = types.FileSystemWatcher("**", types.WatchKind.Create | types.WatchKind.Delete)
        watchers = [types.FileSystemWatcher(_WATCHED), folders]
        watch = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watch)
        ls.client_register_capability(types.RegistrationParams([registration]))
    ls.publisher.schedule()


@handles(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def _folders_changed(ls: Server, _: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.files.folders = _folders(ls)
    ls.publisher.schedule()


@handles(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.documents.open(params.text_document)
    ls.publisher.schedule()


@handles(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.documents.change(params)
    ls.publisher.schedule()


@handles(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.documents.close(params.text_document.uri)
    ls.publisher.schedule()


@handles(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _files_changed(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    paths = {path_of(change.uri) for change in params.changes}
    for path in paths - ls.files.texts.keys():
        if is_rules(path.name) or ls.files.is_folder_of_rules(path):
            ls.files.touch(path)
            ls.publisher.schedule()
    traces = {Path(one).name for one in ls.settings.traces}
    if any(path.suffix[1:] in _RECORDS or traces.intersection(path.parts) for path in paths):
        ls.refresh_lenses()


@handles("scarc/standardFolder")
def _standard_folder(ls: Server, _: object) -> str:
    """For editors that open the standard library read-only."""
    return str(standard_folder())
