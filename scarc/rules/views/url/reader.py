"""The `url` view, on a WHATWG parser."""

import re

from ada_url import parse_url

from scarc.rules.values import Json, Undecided

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|(?:https?|wss?|ftp|file):", re.I | re.ASCII)
_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}
_PARTS = ("protocol", "hostname", "port", "pathname", "search")
# A WHATWG parser drops these before it looks for a scheme.
_TRIMMED = "".join(map(chr, range(0x21)))
_IGNORED = dict.fromkeys(map(ord, "\t\n\r"))


def read_url(text: str) -> Json:
    text = text.strip(_TRIMMED).translate(_IGNORED)
    try:
        parts = parse_url(text if _HAS_SCHEME.match(text) else f"https://{text}", _PARTS)
    except ValueError:
        return Undecided("a URL could not be read")
    scheme = parts["protocol"].removesuffix(":")
    return {
        "scheme": scheme,
        "host": parts["hostname"].lower().removesuffix("."),
        "port": int(parts["port"]) if parts["port"] else _DEFAULT_PORTS.get(scheme),
        "path": parts["pathname"],
        "query": parts["search"].removeprefix("?"),
    }
