"""Which conversation a call over HTTP belongs to."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress

from starlette.requests import Request

from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.cookie import cookie_in
from scarc.integrations.mcp.protocol import CLIENT_KEY, SESSION_HEADER, Params, members
from scarc.integrations.mcp.runs import named_run, run_name
from scarc.rules.values import Json

_RUN_HEADER = "scarc-run"


class HttpRuns:
    """Names runs. Never by connection or request, since a client could then slip past each cap."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._has_warned = False

    def name_of(self, call: Params, request: Request, sse_session: str = "") -> str:
        headers = request.headers
        session = headers.get(SESSION_HEADER) or sse_session or cookie_in(request)
        conversation = headers.get(_RUN_HEADER) or session
        if run := named_run(call) or (conversation and run_name(conversation)):
            return run
        if self._gate.reads_runs and not self._has_warned:
            self._has_warned = True
            log.warning(
                "A client has no session and keeps no cookies, so its conversations share a run: "
                "one's calls count for another's rules. Have it name each in a Scarc-Run header."
            )
        client = members(members(call.get("_meta")).get(CLIENT_KEY))
        caller = _account(credentials(headers)) or (request.client.host if request.client else "")
        return run_name(
            [caller, headers.get("user-agent"), client.get("name"), client.get("version")]
        )


def credentials(headers: Mapping[str, str]) -> str:
    return headers.get("authorization") or headers.get("x-api-key", "")


def _account(credentials: str) -> Json:
    """A JSON Web Token is replaced every few minutes, and its subject stays."""
    with suppress(ValueError, RecursionError):
        _, payload, _ = credentials.split(".")
        claims = members(json.loads(base64.urlsafe_b64decode(payload + "==")))
        if claims.get("sub"):
            return [claims.get("iss"), claims["sub"]]
    return credentials
