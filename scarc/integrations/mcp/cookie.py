"""The cookie that tells apart the HTTP clients which have no session."""

import json
import secrets
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scarc.integrations.mcp.protocol import members

COOKIE = "scarc_run"
_LONGEST_GREETING = 64 << 10


def cookie_in(request: Request) -> str:
    return request.cookies.get(COOKIE, "")


def new_cookie() -> tuple[bytes, bytes]:
    """A header, for a conversation's first request only: one given later would split its run."""
    return b"set-cookie", f"{COOKIE}={secrets.token_hex(16)}; HttpOnly; SameSite=Strict".encode()


def giving_cookies(app: ASGIApp) -> ASGIApp:
    """Middleware for a server's own HTTP app."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or cookie_in(Request(scope)):
            return await app(scope, receive, send)
        head = bytearray()

        async def receiving() -> Message:
            message = await receive()
            head.extend(message.get("body", b"")[: _LONGEST_GREETING - len(head)])
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start" and _is_greeting(head):
                message = {**message, "headers": [*message.get("headers", ()), new_cookie()]}
            await send(message)

        await app(scope, receiving, sending)

    return serve


def _is_greeting(body: bytearray) -> bool:
    with suppress(ValueError, RecursionError):
        return members(json.loads(body)).get("method") in ("initialize", "server/discover")
    return False
