"""What scarc's HTTP endpoints share: the socket, the server, and turning web pages away."""

import re
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

from scarc.errors import InputError
from scarc.integrations.checkpoint import log
from scarc.rules.limits import MAX_ARGUMENT_BYTES

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_KEEP_ALIVE_SECONDS = 75  # longer than a load balancer's usual 60, so that it closes first


class EarlyResponse(Exception):
    """A request goes no further, and gets this response."""

    def __init__(self, response: Response) -> None:
        self.response = response


def host_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def serve_until_signal(app: ASGIApp, address: tuple[str, int], path: str = "") -> None:
    host, port = address
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=1,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that open calls are recorded
    with suppress(KeyboardInterrupt):
        log.info("Listening on http://%s:%d%s", host_in_url(host), listening.getsockname()[1], path)
        uvicorn.Server(config).run([listening])


class OwnNames:
    """The names of this host: those of the loopback interface, and those given."""

    def __init__(self, names: Sequence[str]) -> None:
        choices = "|".join(map(re.escape, [*_LOOPBACK, *names]))
        self._host = re.compile(f"(?:{choices})(?::[0-9]+)?", re.I)

    def turn_web_pages_away(self, request: Request) -> None:
        """Without this, any web page could reach the endpoint through its visitor's browser."""
        headers = request.headers
        if not self._host.fullmatch(host := ",".join(headers.getlist("host"))):
            raise _turned_away("Host", host, 421)
        origin = ",".join(headers.getlist("origin"))
        scheme, _, host = origin.partition("://")
        if origin and not (scheme.lower() in ("http", "https") and self._host.fullmatch(host)):
            raise _turned_away("Origin", origin, 403)
        kind = headers.get("content-type", "")
        if request.method == "POST" and not kind.lower().startswith("application/json"):
            raise _turned_away("Content-Type", kind, 400)


def _turned_away(header: str, value: str, status: int) -> EarlyResponse:
    log.warning("Invalid %s header: %r", header, value[:256])
    return EarlyResponse(PlainTextResponse(f"Invalid {header} header", status))


async def body_of(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_ARGUMENT_BYTES:
            limit = f"A request may be up to {MAX_ARGUMENT_BYTES >> 20} MiB."
            raise EarlyResponse(PlainTextResponse(limit, 413))
    return bytes(body)
