"""A message in the body of each POST."""

import hashlib
import hmac
import os

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from scarc.integrations.listening import (
    EarlyResponse,
    OwnNames,
    body_of,
    host_in_url,
    serve_until_signal,
)
from scarc.integrations.serve.rpc import Dispatch, answer


def serve_http(dispatch: Dispatch, address: tuple[str, int], token: str) -> None:
    serve_until_signal(_Endpoint(dispatch, host_in_url(address[0]), token), address)


class _Endpoint:
    def __init__(self, dispatch: Dispatch, host: str, token: str) -> None:
        self._dispatch = dispatch
        self._names = OwnNames([host])
        self._token = _hashed(os.fsencode(token)) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except EarlyResponse as early:
            response = early.response
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        if request.method == "GET" and request.scope["path"] == "/health":
            return PlainTextResponse("ok")
        if self._token is None:
            self._names.turn_web_pages_away(request)
        else:  # a web page has no token, so the host may go by any name
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(_hashed(given.strip().encode("latin-1")), self._token)
            if not (is_right and scheme.lower() == "bearer"):
                challenge = {"www-authenticate": "Bearer"}
                return PlainTextResponse("The token is wrong or missing.", 401, challenge)
        if request.method != "POST":
            return PlainTextResponse("Send JSON-RPC in a POST.", 405, {"allow": "POST"})
        reply = answer(await body_of(request), self._dispatch)
        return Response(reply, media_type="application/json") if reply else Response(None, 204)


def _hashed(token: bytes) -> bytes:
    """Of one length, so that the time of a comparison does not tell the token's."""
    return hashlib.sha256(token).digest()
