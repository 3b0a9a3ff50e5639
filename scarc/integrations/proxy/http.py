"""What both HTTP routes need to speak to a server."""

import base64
import re
import ssl
from collections.abc import Iterator, Mapping

import httpx2

from scarc.integrations.checkpoint import log
from scarc.integrations.mcp.catalogue import Catalogue
from scarc.integrations.mcp.protocol import (
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    VERSION_HEADER,
    VERSION_KEY,
    RpcError,
    envelope,
    members,
)
from scarc.integrations.proxy.messages import Delivery, Message, from_server, reply_with
from scarc.rules.values import Json

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PLAIN_VALUE = re.compile(r"(?! |=\?base64\?.*\?=$)[ -~]*(?<! )")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


def http_client(headers: Mapping[str, str], tls: bool) -> httpx2.AsyncClient:
    """How long a tool may take, and how many may run, is for the client to say."""
    return httpx2.AsyncClient(
        headers=dict(headers),
        # Loading the certificates is a fifth of the start. This context trusts none.
        verify=tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        timeout=httpx2.Timeout(None, connect=30),
        limits=httpx2.Limits(max_connections=None),
    )


def routing_headers(message: Message, catalogue: Catalogue) -> dict[str, str]:
    """Since protocol 2026-07-28, parts of a request are repeated in its HTTP headers."""
    version = envelope(message.params).get(VERSION_KEY)
    if not isinstance(version, str):
        return {}
    headers = {VERSION_HEADER: version, "mcp-method": message.method}
    name = message.params.get(_NAMED_BY.get(message.method, ""))
    if isinstance(name, str):
        headers["mcp-name"] = name
        if message.method == "tools/call":
            schema = catalogue.known(name).get("inputSchema")
            headers.update(_mirrored(message.params.get("arguments"), schema))
    return {key: _header_value(value) for key, value in headers.items()}


def _mirrored(value: Json, schema: Json) -> Iterator[tuple[str, str]]:
    """The arguments that the schema marks with `x-mcp-header`."""
    schema = members(schema)
    name = schema.get("x-mcp-header")
    if isinstance(value, dict):
        for key, part in members(schema.get("properties")).items():
            yield from _mirrored(value.get(key), part)
    elif isinstance(value, str | int | float) and _HEADER_NAME.fullmatch(str(name or "")):
        yield f"mcp-param-{name}", str(value).lower() if isinstance(value, bool) else str(value)


def _header_value(text: str) -> str:
    if _PLAIN_VALUE.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def fault(request: Message, what: str, delivery: Delivery) -> Message:
    """The reply to a request that the server gave none to."""
    log.warning("The server %s.", what)
    error = RpcError(CONNECTION_CLOSED, f"The server behind the proxy {what}.")
    return reply_with(request.id, error, delivery)


def unreachable(request: Message, error: httpx2.RequestError) -> Message:
    delivery = Delivery.REFUSED if isinstance(error, _NEVER_SENT) else Delivery.LOST
    return fault(request, f"cannot be reached ({type(error).__name__})", delivery)


def redirected(request: Message) -> Message:
    return fault(
        request, "redirects: give the proxy the URL that it redirects to", Delivery.REFUSED
    )


def rejection(request: Message, status: int, body: bytes) -> Message:
    """The reply that an HTTP error stands for. Only bad arguments are the call's own fault."""
    sent = from_server(body)
    error = sent.error if sent and isinstance(sent.fields.get("error"), dict) else None
    if error is None:
        code = METHOD_NOT_FOUND if status == 404 else INTERNAL_ERROR
        error = RpcError(code, f"The server behind the proxy answered HTTP {status}.")
    if status >= 500:
        return reply_with(request.id, error, Delivery.LOST)
    own_fault = error.code == INVALID_PARAMS and sent and sent.answers(request)
    return reply_with(request.id, error, Delivery.ANSWERED if own_fault else Delivery.REFUSED)


def reply_to(request: Message, message: Message) -> Message | None:
    """`message`, if it answers `request`. In the answer to a POST, an error need have no id."""
    if not request.is_request:
        return None
    if message.id is None and (error := message.error):
        return reply_with(request.id, error, Delivery.LOST)
    return message if message.answers(request) else None
