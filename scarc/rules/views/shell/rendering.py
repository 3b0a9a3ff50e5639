"""The reverse of the `shell` view: scripts whose commands have given fields."""

import re
import shlex
from collections.abc import Iterator

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.values import Json
from scarc.rules.views.shell import SHELL
from scarc.rules.views.shell.options import split_arguments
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
    def each(field: str) -> list[str]:
        return [shlex.quote(word) for word in words_in(record, field)]

    settings = (setting.partition("=") for setting in words_in(record, "env"))
    parts = [f"{name or 'A'}={shlex.quote(value)}" for name, _, value in settings]
    parts += [*each("via"), *_own_words(record, coin)]
    parts += [f'"${{{name}}}"' for name in words_in(record, "variables")]
    parts += [f"< {file}" for file in each("reads")]
    parts += [f"> {file}" for field in ("writes", "changes", "overwrites") for file in each(field)]
    for text in words_in(record, "stdin")[:1]:
        is_string = coin(True) or record.get("downstream") or record.get("shown") is False
        parts.append(f"<<< {shlex.quote(text)}" if is_string else f"<<'END'\n{text}\nEND")
    later = [shlex.join(line.split()) or "cat" for line in words_in(record, "downstream")]
    line = " | ".join([*each("upstream"), " ".join(parts), *later])
    if record.get("shown") is False:
        line = f"kept=$({line})"
    return "".join(f"cd {folder} && " for folder in each("folder")[:1] if folder != ".") + line


def _own_words(record: dict[str, Json], coin: Coin) -> list[str]:
    """The program and its args, quoted."""
    program = (words_in(record, "executable") or words_in(record, "program") or ["echo"])[0]
    words = _args(record, coin)
    # Such a program, as `grep` is, takes its first operand for a pattern.
    if record.get("positionals") and split_arguments(program, ["x"])[2] == ["-e=x"]:
        words.insert(0, "x")
    for line in words_in(record, "line")[:1]:
        if line.startswith(f"{program} ") or not record.get("program") or coin(False):
            program, _, line = line.partition(" ")
        elif coin(False):  # its first word stands for the program
            line = line.partition(" ")[2]
        words = [*words, *line.split()] if coin(False) else [*line.split(), *words]
    for script in words_in(record, "remote")[:1]:
        is_ssh = program == "ssh" or not record.get("program") or coin(False)
        program = "ssh" if is_ssh else program
        words = ["host", script] if is_ssh else ["exec", "box", "sh", "-c", script]
    return [shlex.quote(word) for word in (program, *words)]


def _args(record: dict[str, Json], coin: Coin) -> list[str]:
    args, flags, operands = (words_in(record, key) for key in ("args", "flags", "operands"))
    flags = [flag for flag in flags if flag not in args]
    if flags and coin(False):  # a flag that is not itself one of the args
        flags = [flag + ("=1" if flag.startswith("--") else "q") for flag in flags]
    if operands and not flags and coin(False):  # so that the first operand may not be the first arg
        flags = ["-v"]
    for option in words_in(record, "options"):
        flags += [option] if option.startswith("--") else option.split("=", 1)
    if positionals := _positionals(record, coin):
        return [*positionals, *(one for one in args + operands if one not in positionals), *flags]
    is_subcommand = bool(operands) and operands[0].isalpha() and len(operands[0]) > 1
    if any(word.startswith("-") for word in operands):
        return [*(word for word in args if word not in operands), *flags, "--", *operands]
    if coin(is_subcommand):
        return [*operands, *(word for word in args if word not in operands), *flags]
    if args and coin(False):  # args that are not flags
        return [*flags, "--", *args, *operands]
    return [*args, *flags, *(word for word in operands if word not in args)]


def _positionals(record: dict[str, Json], coin: Coin) -> list[str]:
    """The first of several is most often there only to give the second its place."""
    first, positionals = words_in(record, "subcommand"), words_in(record, "positionals")
    is_replaced = positionals[:1] == first or coin(len(positionals) > 1)
    return [*first, *positionals[1:]] if first and is_replaced else [*first, *positionals]
