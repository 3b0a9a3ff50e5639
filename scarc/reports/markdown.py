"""Markdown for a comment on a pull request.

Users' text goes only inside code, where no markup, link, mention or reference to an issue acts.
"""

import re
from collections.abc import Iterable

from scarc.reports.excerpts import clipped
from scarc.terminal import counted, printable

MOST_BYTES = 30_000  # GitHub takes 65,536 characters, so two reports fit in one comment
_LONGEST_SPAN = 200
_LONGEST_LINE = 500


def code(text: str) -> str:
    """Within a line."""
    text = clipped(printable(" ".join(text.split())), _LONGEST_SPAN)
    ticks = _ticks_around(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def code_block(lines: Iterable[str]) -> str:
    text = printable("\n".join(clipped(line, _LONGEST_LINE) for line in lines))
    ticks = _ticks_around(text, 3)
    return f"{ticks}text\n{text}\n{ticks}"


def row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def comment(parts: list[str]) -> str:
    """As many whole parts as fit. Give what matters most first."""
    room = MOST_BYTES - 100
    for index, part in enumerate(parts):
        room -= len(part.encode()) + 2
        if room < 0:
            rest = counted(len(parts) - index, "more entry", "more entries")
            return "\n\n".join([*parts[:index], f"Left out for lack of room: {rest}.\n"])
    return "\n\n".join(parts) + "\n"


def _ticks_around(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
