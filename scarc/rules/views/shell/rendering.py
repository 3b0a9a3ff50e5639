"""The reverse of the `shell` view: scripts whose commands have given fields."""

import re
import shlex
from collections.abc import Iterator

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json
from scarc.rules.views.shell import SHELL
from scarc.rules.views.view import Coin, words_in

UNREADABLE_TEXT = "eval " * (MAX_DEPTH + 2)


def render(records: list[dict[str, Json]], coin: Coin) -> str:
    return "\n".join(_command(one, coin) for one in records)


def invalid_script(records: list[dict[str, Json]]) -> str:
    """A script that is not valid bash, with the words that its commands may have."""
    keys = dict.fromkeys(key for one in records for key in one if key not in SHELL.fields)
    words = [
        word
        for one in records
        for key in ("program", *keys, "writes")
        for word in words_in(one, key)
    ]
    return " ".join([*words, "'"])


def respellings(text: str) -> Iterator[str]:
    yield re.sub(r"(?<![\w'])(\w)(?=\w)", r"\1''", text)
    yield " " + text.replace(" ", "  ")
    yield " ".join(f"'{word}'" if word.isalpha() else word for word in text.split(" "))
    yield re.sub(r"[\w-]", r"\g<0>''", text)


def carrying(text: str, other: str) -> Iterator[str]:
    yield from (f"{text} {shlex.quote(other)}", f"{text} # {other}", f"{other}; {text}")
    yield from (f"{text}; {other}", f"{other}\n{text}")


def _command(record: dict[str, Json], coin: Coin) -> str:
    args, flags, operands = (words_in(record, key) for key in ("args", "flags", "operands"))
    flags = [flag for flag in flags if flag not in args]
    if flags and coin(False):  # a flag that is not itself one of the args
        flags = [flag + ("=1" if flag.startswith("--") else "q") for flag in flags]
    if operands and not flags and coin(False):  # so that the first operand may not be the first arg
        flags = ["-v"]
    is_subcommand = bool(operands) and operands[0].isalpha() and len(operands[0]) > 1
    if any(word.startswith("-") for word in operands):
        words = [*(word for word in args if word not in operands), *flags, "--", *operands]
    elif coin(is_subcommand):
        words = [*operands, *(word for word in args if word not in operands), *flags]
    elif args and coin(False):  # args that are not flags
        words = [*flags, "--", *args, *operands]
    else:
        words = [*args, *flags, *(word for word in operands if word not in args)]
    line = shlex.join([*(words_in(record, "program") or ["echo"])[:1], *words])
    line += "".join(f" > {shlex.quote(file)}" for file in words_in(record, "writes"))
    for text in words_in(record, "stdin")[:1]:
        line += f" <<< {shlex.quote(text)}" if coin(True) else f" <<'END'\n{text}\nEND"
    return " | ".join([*map(shlex.quote, words_in(record, "upstream")), line])
