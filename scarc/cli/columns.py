"""A plain table, which scripts can split at spaces."""

from collections.abc import Sequence

from scarc.cli.output import show
from scarc.terminal import printable


def show_columns(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """Numbers are set to the right. There must be a row."""
    cells = [
        [
            f"{cell:,}" if isinstance(cell, int) else " ".join(printable(cell).split())
            for cell in row
        ]
        for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.rjust if isinstance(cell, int) else str.ljust for cell in rows[0]]
    lines = [
        "  ".join(pad(cell, n) for pad, cell, n in zip(pads, row, widths, strict=True)).rstrip()
        for row in cells
    ]
    show(lines[0], dim=True)
    show("\n".join(lines[1:]))
