"""A table of results as text, for the terminal and for Markdown alike."""

from typing import NamedTuple


class Sheet(NamedTuple):
    title: str
    method: str
    header: list[str]
    rows: list[list[str]]

    def aligned(self) -> list[str]:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
