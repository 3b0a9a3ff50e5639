"""The reverse of the `path` view: other ways to write a path."""

from collections.abc import Iterator


def respellings(text: str) -> Iterator[str]:
    yield from (text.replace("/", "/./"), text.replace("/", "\\"), text + "/", text + "/x/..")


def carrying(text: str, other: str) -> Iterator[str]:
    yield from (f"{text}/{other}", other + "/.." * (other.count("/") + 3) + text)
