"""The reverse of the `url` view: addresses that have given parts."""

from collections.abc import Iterator

from scarc.rules.values import Json
from scarc.rules.views.view import Coin, words_in

UNREADABLE_TEXT = "http://["


def render(records: list[dict[str, Json]], coin: Coin) -> str:
    scheme, host, port, path, query = (
        "".join(words_in(records[0], key)[:1])
        for key in ("scheme", "host", "port", "path", "query")
    )
    path = path if path.startswith("/") else f"/{path}"
    return f"{scheme or 'https'}://{host}{port and ':'}{port}{path}{query and '?'}{query}"


def respellings(text: str) -> Iterator[str]:
    yield from (text.upper(), text.partition("://")[2], "\t".join(text))


def carrying(text: str, other: str) -> Iterator[str]:
    yield from (f"{text}#{other}", text.replace("://", f"://{other}@"))
