"""The connection to an OpenAI-compatible server."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from scarc import InputError, ScarcError

if TYPE_CHECKING:
    from openai import OpenAI

# Local servers are given keys such as "x" or "none", which are no secret and occur in any text.
_SHORTEST_SECRET = 8
_PLAIN_HEADERS = frozenset(
    "accept accept-encoding connection content-length content-type host transfer-encoding "
    "user-agent".split()
)
_ACCOUNT_HEADERS = frozenset(["openai-organization", "openai-project"])


class _Outgoing(Protocol):
    """A request of the HTTP client that the `openai` library brings with it."""

    url: object
    headers: MutableMapping[str, str]


class ServerError(ScarcError):
    """A server gave no usable answer, even after the retries."""


@dataclass
class Server:
    """The key is read from the variable that `api_key_env` names. Without it, none is sent."""

    model: str
    base_url: str
    _: KW_ONLY
    api_key_env: str | None = None
    timeout: float = 120
    retries: int = 3

    def __post_init__(self) -> None:
        address = urlsplit(self.base_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InputError(f"the base_url of {self.model} must begin with http:// or https://")
        if address.username or address.password:
            raise InputError(f"the base_url of {self.model} holds a login; use api_key_env")
        if self.api_key_env is not None and not self.api_key:
            # Not named here: a common slip is to put the key itself in this setting.
            raise InputError(f"the variable that api_key_env names for {self.model} is not set")

    @property
    def name(self) -> str:
        return f"{self.model} at {self.base_url}"

    @property
    def api_key(self) -> str:
        return os.environ.get(self.api_key_env or "", "").strip()

    @cached_property
    def client(self) -> OpenAI:
        from openai import DefaultHttpxClient, OpenAI

        return OpenAI(
            base_url=self.base_url,
            api_key="set for each request",
            timeout=self.timeout,
            max_retries=self.retries,
            http_client=DefaultHttpxClient(event_hooks={"request": [self._limit_headers]}),
        )

    def _limit_headers(self, request: _Outgoing) -> None:
        """The library adds keys, ids and headers from the environment, whatever the server."""
        is_own = _origin(str(request.url)) == _origin(self.base_url)  # not so after a redirect
        is_openai = is_own and urlsplit(self.base_url).hostname == "api.openai.com"
        allowed = _PLAIN_HEADERS | _ACCOUNT_HEADERS if is_openai else _PLAIN_HEADERS
        for name in {name.lower() for name in request.headers} - allowed:
            del request.headers[name]
        if self.api_key and is_own:
            request.headers["authorization"] = f"Bearer {self.api_key}"

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Around a request and the reading of its answer, whose shape the library never checks."""
        from openai import OpenAIError

        try:
            yield
        except OpenAIError as error:
            raise ServerError(without_keys(f"{self.name}: {error}", [self.api_key])[:500]) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ServerError(f"{self.name}: its answer is not in OpenAI's format") from None


def _origin(url: str) -> tuple[str, bytes, int]:
    parts = urlsplit(url)
    usual_port = 443 if parts.scheme == "https" else 80
    return parts.scheme, (parts.hostname or "").encode("idna"), parts.port or usual_port


def without_keys(value: Any, keys: Iterable[str]) -> Any:
    """A JSON value with each of the API keys masked."""
    secrets = [key for key in keys if len(key) >= _SHORTEST_SECRET]
    if not secrets:
        return value
    match value:
        case str():
            for secret in secrets:
                value = value.replace(secret, "[API key]")
        case list() | tuple():
            return [without_keys(item, secrets) for item in value]
        case dict():
            return dict(without_keys(list(value.items()), secrets))
    return value
