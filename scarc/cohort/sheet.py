"""A table of results as text, for the terminal and for Markdown alike."""

from typing import NamedTuple


class Sheet(NamedTuple):
    title: str
    method: str
    header: list[str]
    rows: list[list[str]]
