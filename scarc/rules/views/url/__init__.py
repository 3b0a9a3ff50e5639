"""The `url` view: the parts of an address."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.rules.values import Json
from scarc.rules.views.view import Field, View

if TYPE_CHECKING:
    from scarc.rules.views.view import Rendering


def _reader() -> Callable[[str], Json]:
    from scarc.rules.views.url.reader import read_url

    return read_url


def _rendering() -> Rendering:
    from scarc.rules.views.url import rendering

    return rendering


URL = View(
    "The parts of an address, as a browser reads them.",
    "record",
    {
        "scheme": Field(
            "`https` where the address names none.",
            shape="^[a-z][a-z0-9+.-]*$",
            case=str.lower,
            fillers=("https", "http", "ftp"),
            in_examples="always",
        ),
        "host": Field(
            "In lower case, with no user and no final dot.",
            shape="^[^A-Z/]*$",
            case=str.lower,
            never=(
                r"[/*]|\A[^:\[]+:",
                "a host has no scheme, port, path or wildcard",
                'write the name alone, or use `like "*.example.com"`',
            ),
            fillers=("example.com", "example.org"),
            in_examples="always",
        ),
        "port": Field("The scheme's own where the address names none.", type="number"),
        "path": Field("The address's path.", fillers=("/", "/x", "/y"), in_examples="sometimes"),
        "query": Field("The address's query."),
    },
    _reader,
    _rendering,
)
