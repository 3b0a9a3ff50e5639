"""Which arguments of a call are shell scripts."""

import re

from scarc.rules.values import CONTAINERS, Json, text_of

# What coding agents call their shell tool's script. `std/hosts` views the same.
HOST_SCRIPT_NAMES = ("command", "cmd", "commands")
SCRIPT_NAMES = frozenset({*HOST_SCRIPT_NAMES, "command_line", "commandline", "cmdline", "argv"})
# These are scripts only for a tool whose name says that it is a shell.
_OTHER_NAMES = ("script", "input", "code")
_SHELL_TOOL = r"(?i)bash|shell|terminal|(?<![a-z])(?:z?sh|exec|cmd|command)(?![a-z])"


def is_command(items: list[Json]) -> bool:
    """Whether a list is one command's words, as opposed to a list of scripts."""
    if any(isinstance(item, CONTAINERS) for item in items):
        return False
    return not any(map(str.isspace, text_of(items[0])))


def is_script(tool: str, key: str, value: Json) -> bool:
    """Whether an argument is a script.

    An editor's `command` is one word, such as `view`, and is a choice like any other.
    """
    key = key.lower()
    if isinstance(value, list):
        return key in SCRIPT_NAMES and bool(value) and is_command(value)
    if not isinstance(value, str):
        return False
    if re.search(_SHELL_TOOL, tool):
        return key in SCRIPT_NAMES or key in _OTHER_NAMES
    return key in SCRIPT_NAMES and not value.isidentifier()


def script_in(tool: str, args: Json) -> Json:
    found = args.items() if isinstance(args, dict) else ()
    return next((value for key, value in found if is_script(tool, key, value)), None)
