"""An error's text, reduced to the part that says what went wrong."""

import re
from typing import NamedTuple

from scarc.learner.failures.causes import RED_OUTPUT, Cause, cause_in

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|</?(?:tool_use_)?error>")
_EXIT_STATUS = re.compile(
    r"(?i)\W*(?:error\W*)?(?:(?:command|process) )?(?:failed|exit(?:ed)?|returned)?"
    r"(?: with)?(?: non-zero)?(?: exit)?(?: (?:code|status))?\W*(?![45]\d\d\b)\d*\W*"
)
_ASIDE = re.compile(r"(?i)usage\b|try '|line \d+:|hint:|for (?:further|more) info|at \S+ \(")
_PIECE = re.compile(r"""[^\s'"`‘’“”<>()\[\]{},;=]+""")
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`']*[`']|‘[^’]*’|<[^>]*>)(?!\w)""")
_PARTICULAR = re.compile(r"\S*(?:\d|[/@\\]|\w[._]\w)\S*|(?<!\w)--?\w\S*")
# What hosts and frameworks put around the tool's words, or around a person's.
_BOILERPLATE = re.compile(
    r"^Error (?:executing|calling) tool \S+: |Please fix your mistakes\."
    r"|^An error occurred while running the tool\. Please try again\. "
    r"|(?s:^The user doesn't want to .*?(?:user said:|\Z))"
)
_DENIED_A_FILE = re.compile(
    r"^(?!\S*sh: .*bin/)(?=.*(?:permission denied|operation not permitted)).*[ '\"‘]/\w"
)
_TRACEBACK = "Traceback (most recent call last)"
_LINES_AT_EACH_END = 3
_LINE_LENGTH = 400


class Complaint(NamedTuple):
    """`text` is the line that shows the cause; `detail` adds the lines that continue it."""

    cause: Cause
    text: str
    detail: str


def read_error(error: str, arguments: str, *, is_script: bool) -> Complaint:
    """`arguments` is the call's arguments as text. A script's error may be any program's output."""
    error = _ESCAPE.sub("", error)
    lines = _telling_lines(error)
    masked = tuple(_without_echoes(line, arguments).lower() for line in lines)
    cause, at = cause_in(masked)
    if is_script and cause is Cause.DENIED and _DENIED_A_FILE.search(masked[at]):
        cause = Cause.UNEXPLAINED  # the program met a file that the call never named
    if RED_OUTPUT.search(error.lower()) or (is_script and _TRACEBACK in error):
        cause = Cause.RED
    if not lines:
        return Complaint(cause, "", "")
    detail = lines[at] if is_script else " ".join(lines[max(0, at - 1) : at + 3])
    return Complaint(cause, lines[at], detail)


def _telling_lines(error: str) -> list[str]:
    error = _BOILERPLATE.sub("", error)
    if error.lstrip().startswith(("{", "[\n")):
        error = " ".join(error.split())
    if _TRACEBACK in error:
        after = error.rpartition(_TRACEBACK)[2].splitlines()[1:]
        frames = next((n for n, line in enumerate(after) if line[:1].strip()), 0)
        error = "\n".join(after[frames:])
    lines = [" ".join(line[:_LINE_LENGTH].split()) for line in error.splitlines()]
    lines = [line for line in lines if len(line) > 60 or not _EXIT_STATUS.fullmatch(line)]
    for at, line in enumerate(lines):
        if at and _ASIDE.match(line):
            return lines[:at][: 2 * _LINES_AT_EACH_END]
    return lines[:_LINES_AT_EACH_END] + lines[_LINES_AT_EACH_END:][-_LINES_AT_EACH_END:]


def _without_echoes(line: str, arguments: str) -> str:
    """A file called `timeout.py` says nothing about why it could not be written."""

    def mask(found: re.Match[str]) -> str:
        echo = found[0].strip("'\"`‘’<>:,.()")
        return "_" if len(echo) > 3 and echo in arguments else found[0]

    return _PARTICULAR.sub(mask, _QUOTED.sub(mask, line))


def pieces(text: str) -> list[str]:
    """Words, flags, paths and addresses, without the punctuation around them."""
    return [bare for piece in _PIECE.findall(text) if (bare := piece.rstrip(".:!?"))]


def template(text: str) -> str:
    """The text without its names and numbers: what errors with one cause have in common."""
    if not text.startswith(("{", "[")):
        text = _QUOTED.sub("_", text)
    return " ".join(pieces(_PARTICULAR.sub("_", text).lower()))
