"""The `shell` view: every simple command that a script would run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.rules.values import Json, Undecided
from scarc.rules.views.view import Field, View

if TYPE_CHECKING:
    from scarc.rules.views.view import Rendering


NOT_BASH = Undecided("the shell script is not valid bash")


def _reader() -> Callable[[str], Json]:
    from scarc.rules.views.shell.reader import read_script

    return read_script


def _rendering() -> Rendering:
    from scarc.rules.views.shell import rendering

    return rendering


def _letters(flag: str) -> tuple[str, ...]:
    """A command that has the flag `-rf` has `-r` and `-f` too."""
    is_cluster = len(flag) > 2 and flag[0] == "-" and flag[1:].isalpha() and flag.isascii()
    return tuple(f"-{letter}" for letter in flag[1:]) if is_cluster else ()


def _field(about: str, noun: str, candidates: str = "words") -> Field:
    return Field(about, noun, may_be_unreadable=True, candidates=candidates, level=2)


def _list(about: str, noun: str, candidates: str = "words", shape: str = "") -> Field:
    return _field(about, noun, candidates)._replace(is_list=True, shape=shape)


SHELL = View(
    "Every simple command that a script would run, behind `sudo` and `sh -c` too.",
    "records",
    {
        "program": Field(
            "The program's base name.",
            "program",
            shape="^[^/]*$",
            never=(
                "/| -",
                "a program is one word, without its folder",
                'write the name alone, and test the rest apart: `.flags[*] == "-r"`',
            ),
            fillers=("echo", "ls", "cat"),
            in_examples="always",
        ),
        "args": Field(
            "The words after the program, without their quotes.",
            "argument",
            is_list=True,
            may_be_unreadable=True,
            candidates="words",
            in_examples="sometimes",
        ),
        "flags": Field(
            "The args that begin with a dash. `-rf` gives `-rf`, `-r` and `-f`.",
            "flag",
            is_list=True,
            shape="^-",
            may_be_unreadable=True,
            candidates="flags",
            implies=_letters,
            never=(
                r"\A[^-]|\A--.*=",
                "a flag begins with a dash, and ends before any `=`",
                "other words, and flags with their values, are in `.args[*]`",
            ),
            fillers=("-v", "-q", "--quiet"),
            in_examples="sometimes",
        ),
        "operands": Field(
            "The args that are neither flags nor `--`.",
            "operand",
            is_list=True,
            may_be_unreadable=True,
            candidates="words",
            undashed_of="args",
            in_examples="sometimes",
        ),
        "writes": Field(
            "The files that `>` and its like name.", "redirection target", is_list=True
        ),
        "stdin": Field(
            "The text of a here-document, or text piped to it.",
            "here-document",
            may_be_unreadable=True,
            candidates="texts",
        ),
        "upstream": Field(
            "The programs before this one in its pipeline.",
            "program piped from",
            is_list=True,
            shape="^[^/]+$",
            may_be_unreadable=True,
            candidates="programs",
            fillers=("cat", "ls", "echo"),
        ),
        "subcommand": _field(
            "The first of the positionals: `push` in `git -C app push`.", "subcommand"
        ),
        "positionals": _list(
            "The operands, less the values of options and the pattern of a search.",
            "positional argument",
        ),
        "options": _list(
            "Each flag that has a value, as `-d=prod` or `--env=test`.",
            "option",
            "options",
            shape="^-.*=",
        ),
        "line": _field("The program and its args, joined by spaces.", "command line", "texts"),
        "executable": _field("The program as it is written: `.venv/bin/python`.", "executable"),
        "via": _list("The programs that start it, such as `sudo` or `uv`.", "launcher", "programs"),
        "env": _list(
            "The variables that the script gives it, as `NAME=value`.",
            "environment setting",
            "settings",
            shape="=",
        ),
        "variables": _list(
            "The names of the variables from outside the script whose values it is given.",
            "variable",
            "variables",
        ),
        "folder": _field("The folder that it runs in. `.` is `$cwd`.", "folder", "folders"),
        "reads": _list("The files that `<` names.", "input file"),
        "changes": _list(
            "`.writes`, and the files that `rm`, `cp`, `sed -i` and their like change.",
            "changed file",
            "files",
        ),
        "overwrites": _list(
            "Those of `.changes` that are deleted or written anew.", "overwritten file", "files"
        ),
        "downstream": _list(
            "The `.line` of each command after it in its pipeline.", "command piped to", "texts"
        ),
        "shown": Field(
            "Whether its pipeline's output is shown, and not sent to a file or a variable.",
            "output being shown",
            type="bool",
            may_be_unreadable=True,
            level=2,
        ),
        "remote": Field(
            "The scripts that `ssh`, `docker exec` and their like run elsewhere.",
            "remote script",
            is_list=True,
            level=2,
        ),
    },
    _reader,
    _rendering,
    takes_lists=True,
)
