"""Two kinds of answer that a handler may return, beside those that pygls knows."""

import json
from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method

TEXT_HAS_CHANGED = types.ResponseError(
    types.LSPErrorCodes.ContentModified.value, "The text has changed."
)


class Encoded(str):
    """A result that is JSON text already."""


def refusal(why: Exception) -> types.ResponseError:
    """Returned and not raised, since pygls logs a traceback for all that is raised."""
    return types.ResponseError(types.LSPErrorCodes.RequestFailed.value, str(why))


class Protocol(LanguageServerProtocol):
    def _send_response(self, msg_id: Any, result: Any = None, error: Any = None) -> None:
        if isinstance(result, types.ResponseError):
            super()._send_response(msg_id, error=result)
        elif isinstance(result, Encoded):
            assert self.writer
            body = f'{{"jsonrpc": "2.0", "id": {json.dumps(msg_id)}, "result": {result}}}'.encode()
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        else:
            super()._send_response(msg_id, result, error)
        self._result_types.pop(msg_id, None)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """Keeps pygls from applying each edit to a copy of its own."""
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)
