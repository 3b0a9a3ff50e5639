"""Which arguments are shell scripts, and which calls only run a check."""

import re

from scarc.learner.candidates import priors
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json, Outcome, Undecided
from scarc.rules.views.shell import UNREADABLE, is_command, read_script, read_words

_KEYS = frozenset({"command", "cmd", "commands", "command_line", "commandline", "cmdline", "argv"})
_SHELL_TOOL = re.compile(r"(?i)bash|shell|terminal|(?<![a-z])(?:z?sh|exec|cmd|command)(?![a-z])")


def is_script(tool: str, key: str, value: Json) -> bool:
    """An editor's `command` is one word, such as `view`, and is a choice like any other."""
    key = key.lower()
    if isinstance(value, list):
        return key in _KEYS and bool(value) and is_command(value)
    if not isinstance(value, str):
        return False
    if _SHELL_TOOL.search(tool):
        return key in _KEYS or key in ("script", "input", "code")
    return key in _KEYS and not value.isidentifier()


def script_in(tool: str, args: Json) -> Json:
    found = args.items() if isinstance(args, dict) else ()
    return next((value for key, value in found if is_script(tool, key, value)), None)


def is_about(outcome: Outcome) -> bool:
    """Whether a rule matches a failure, other than by a stray word of an unreadable script."""
    return outcome.why != UNREADABLE.why if isinstance(outcome, Undecided) else outcome


def runs_a_check(tool: str, script: Json) -> bool:
    """Tests, builds, linters and comparisons fail when they have something to report."""
    if script is None:
        return priors.CHECK_WORD.search(tool) is not None
    try:
        commands = read_script(script) if isinstance(script, str) else read_words(script)
    except LimitExceeded:
        return False
    for command in commands:
        program, operands = command["program"] or "", command["operands"]
        if not isinstance(operands, list):
            return False
        if program in priors.REPORTERS and not command["upstream"]:
            return True
        words = [program, *operands[: 2 if program in priors.LAUNCHERS else 1]]
        if program not in priors.EVERYDAY_PROGRAMS - priors.LAUNCHERS and any(
            word in priors.REPORTERS or (priors.CHECK_WORD.search(word) and "://" not in word)
            for word in words
        ):
            return True
    return False
