"""What stands for a script that is not valid bash."""

import re

from scarc.rules.values import Json, SharedList, Undecided
from scarc.rules.views.shell import SHELL

UNREADABLE = Undecided("the shell script is not valid bash")

_LOOSE_WORD = r"""[^\s'"`;&|<>()]+"""


def possible_commands(text: str, writes: list[str]) -> list[Json]:
    """One command for each word, which may be its program, and may be a file that it writes."""
    words = SharedList(dict.fromkeys([*re.findall(_LOOSE_WORD, text), *writes]))
    unknown = {name: UNREADABLE for name, field in SHELL.fields.items() if field.may_be_unreadable}
    programs = dict.fromkeys(word.lstrip("\\").rpartition("/")[2] for word in words)
    return [{"program": program, "writes": words, **unknown} for program in programs]
