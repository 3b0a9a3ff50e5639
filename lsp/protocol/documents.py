"""The documents that the editor has open, and which file each URI is."""

import copy
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path

from scarc.checker.diagnostic import Source

from ..workspace import Workspace
from .text import Text

_NO_FILES = Path("/.unsaved")  # where documents such as `untitled:1` are taken to be


@dataclass
class _Open:
    uri: str
    version: int
    text: Text


def path_of(uri: str) -> Path:
    path = to_fs_path(uri)
    if path is None or "\0" in path:
        return _NO_FILES / quote(uri, safe="")[-200:]
    return Path(os.path.realpath(path))


class Documents:
    """Keeps a workspace's texts as the editor has them."""

    def __init__(self, workspace: Workspace) -> None:
        self.encoding = "utf-16"
        self._workspace = workspace
        self._open: dict[Path, _Open] = {}

    def open(self, item: types.TextDocumentItem) -> None:
        path = path_of(item.uri)
        self._open[path] = _Open(item.uri, item.version, Text(item.text, self.encoding))
        self._share(path)

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        path = path_of(params.text_document.uri)
        if (document := self._open.get(path)) is None:
            return
        document.version = params.text_document.version
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                document.text.replace(change.range, change.text)
            else:
                document.text = Text(change.text, self.encoding)
        self._share(path)

    def close(self, uri: str) -> None:
        path = path_of(uri)
        self._open.pop(path, None)
        self._workspace.set_text(path, None)

    def uri(self, path: Path | None) -> str:
        """As the editor spells it, if it has the file open."""
        assert path
        return self._open[path].uri if path in self._open else path.as_uri()

    def version(self, path: Path) -> int | None:
        return self._open[path].version if path in self._open else None

    def text(self, source: Source) -> Text:
        """It stays as it is, whatever edits come later."""
        if source.path in self._open:
            return copy.copy(self._open[source.path].text)
        return Text(source.text, self.encoding)

    def _share(self, path: Path) -> None:
        text = self._open[path].text.value
        # A space for a byte-order mark keeps the offsets.
        self._workspace.set_text(path, " " + text[1:] if text[:1] == "\ufeff" else text)
