"""What stands for a script that is not valid bash: all that its words could mean."""

import re
from itertools import pairwise

from scarc.rules.values import Json, SharedList, Undecided, Unreadable
from scarc.rules.views.path import placed
from scarc.rules.views.shell import NOT_BASH, SHELL
from scarc.rules.views.shell.changes import CHANGERS
from scarc.rules.views.shell.options import split_arguments
from scarc.rules.views.shell.state import folder_after
from scarc.rules.views.shell.wrappers import REMOTE_RUNNERS

_LOOSE_WORD = re.compile(r"""[^\s'"`;&|<>()]+""")
_QUOTED_WORD = re.compile(r"""(?:[^\s'"`;&|<>()]|'[^']*+(?:'|\Z)|"[^"]*+(?:"|\Z))++""")
_QUOTES = re.compile(r"""'([^']*+)'?|"([^"]*+)"?""")
_QUALIFIED_GLOB = re.compile(r"(?<![^\s;&|])[^\s;&|()$<>]++\([^\s()]*+\)")  # zsh's `*.py(.)`
_LONGEST_COMMAND = 100  # in words. A longer one leaves the fields that are whole lines undecided.


def possible_commands(text: str, writes: list[str], folder: str) -> list[Json]:
    """One command for each word, which may be its program, and may be a file that it writes."""
    loose = _LOOSE_WORD.findall(text)
    programs = [*dict.fromkeys(word.lstrip("\\").rpartition("/")[2] for word in loose)]
    candidates = _candidates(text, folder) | {"programs": [*filter(None, programs)]}
    may_change = ">" in text or not CHANGERS.isdisjoint(programs)
    copied = [*candidates["words"], *(word.partition("=")[2] for word in candidates["settings"])]
    candidates["files"] = [*filter(None, copied), *writes] if may_change else writes
    values = {name: Unreadable(NOT_BASH.why, found) for name, found in candidates.items()}
    fields: dict[str, Undecided] = {
        name: values.get(field.candidates, NOT_BASH)
        for name, field in SHELL.fields.items()
        if field.may_be_unreadable
    }
    written = SharedList(dict.fromkeys([*(placed(word, folder) for word in loose), *writes]))
    return [
        {"program": name, "writes": written, "remote": [text] if name in REMOTE_RUNNERS else []}
        | fields
        for name in programs
    ]


def _candidates(text: str, folder: str) -> dict[str, list[str]]:
    """Nobody knows which quotes were meant, so the words are read both with and without them."""
    plain = _QUALIFIED_GLOB.sub("", text)
    quoted = [_QUOTES.sub(r"\1\2", word) for word in _QUOTED_WORD.findall(plain)]
    in_order = [*_LOOSE_WORD.findall(plain), *quoted, *_QUALIFIED_GLOB.findall(text)]
    words = [*dict.fromkeys([*in_order, *(word.replace("\\", "") for word in in_order)])]
    dashed = [word for word in words if word[:1] == "-" and word != "--"]
    options = [word for word in dashed if "=" in word]
    options += [f"{word[:2]}={word[2:]}" for word in dashed if word[1:2] != "-" and word[2:]]
    folders = [folder]
    for flag, value in pairwise([*in_order, "~"]):
        if flag in ("cd", "pushd", "-C"):
            folders.append(folder_after(folder, value))
        if flag[:1] == "-":
            options += [f"{flag}={value}", f"-{flag[-1]}={value}"]
    found = {
        "words": [placed(word, folder) for word in words],
        "flags": split_arguments("", dashed)[0],
        "options": options,
        "folders": folders,
        "settings": [word for word in words if "=" in word],
        "variables": re.findall(r"\$\{?(\w+)", text),
    }
    commands = [_QUOTES.sub(r"\1\2", part).split() for part in re.split(r"[;&|<>()`\n]", plain)]
    if all(len(command) <= _LONGEST_COMMAND for command in commands):
        lines = (" ".join(one[at:]) for one in commands for at in range(len(one)))
        found["texts"] = [*dict.fromkeys([text, *text.splitlines(), *words, *lines])]
    return found
