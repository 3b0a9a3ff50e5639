"""The ids that the proxy gives out, to tell apart the clients of a server that keeps no sessions.

A client of a handshake protocol gets a session id, which it must send back. Protocol 2026-07-28
has none, so there it is a cookie. The server sees neither, and any replica of the proxy takes both.
"""

import secrets

import httpx2
from starlette.requests import Request

from scarc.integrations.mcp.cookie import COOKIE, cookie_in, new_cookie
from scarc.integrations.mcp.protocol import SESSION_HEADER

_SESSION_PREFIX = "scarc-"


def is_own_session(session: str) -> bool:
    return session.startswith(_SESSION_PREFIX)


def headers_for(
    method: str, request: Request, answer: httpx2.Response
) -> list[tuple[bytes, bytes]]:
    """Only a conversation's first request gets an id: one given later would split its run."""
    if method == "initialize" and SESSION_HEADER not in answer.headers:
        header = SESSION_HEADER.encode(), (_SESSION_PREFIX + secrets.token_hex(16)).encode()
    elif method == "server/discover" and not cookie_in(request):
        header = new_cookie()
    else:
        return []
    return [header] if answer.is_success else []


def remove_from(headers: httpx2.Headers) -> None:
    if is_own_session(headers.get(SESSION_HEADER, "")):
        del headers[SESSION_HEADER]
    if COOKIE in headers.get("cookie", ""):
        cookies = map(str.strip, headers.pop("cookie").split(";"))
        if others := "; ".join(one for one in cookies if not one.startswith(f"{COOKIE}=")):
            headers["cookie"] = others
