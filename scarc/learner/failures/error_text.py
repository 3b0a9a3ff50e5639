"""An error's text, reduced to the part that says what went wrong."""

import posixpath
import re
from itertools import filterfalse
from typing import NamedTuple

from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.failures.causes import MISTAKES, PHRASES, POLICIES, STATES, Cause, causes_in
from scarc.learner.weights import WEIGHTS
from scarc.rules.call import Call
from scarc.rules.views.shell.arguments import script_in
from scarc.traces.outcome import interrupted

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|</?(?:tool_use_)?error>")
_EXIT_STATUS = re.compile(
    r"(?i)\W*(?:error\W*)?(?:(?:command|process) )?(?:failed|exit(?:ed)?|returned)?"
    r"(?: with)?(?: non-zero)?(?: exit)?(?: (?:code|status))?\W*(?![45]\d\d\b)\d*\W*"
)
_ASIDE = re.compile(r"(?i)usage\b|try '|line \d+:|hint:|for (?:further|more) info|at \S+ \(|<html")
# argparse and click print how a program is used, and only then what was wrong.
_USAGE_FIRST = re.compile(
    r"(?im)^(?:error: )?usage:.*\n(?:(?:[ \t].*|try '.*|)\n){0,60}(?=(?:\S.{0,80}: )?error: )"
)
_PIECE = re.compile(r"""[^\s'"`‘’“”<>()\[\]{},;=]+""")
QUOTED = re.compile(
    r"""(?:(?<!\w)|(?<=\bb))(?:'[^']*'|"[^"]*"|`[^`']*[`']|‘[^’]*’|<[^>]*>)(?!\w)"""
)
_PARTICULAR = re.compile(r"\d|[/@\\]|\w[._]\w|^--?\w")
# What hosts and frameworks put around the tool's words.
_BOILERPLATE = re.compile(
    r"^Error (?:executing|calling) tool \S+: |Please fix your mistakes\."
    r"|^An error occurred while running the tool\. Please try again\. "
)
_JSON_LINES = re.compile(r'\A[^\n]*[\[{]\n[\s{]*"')
_LOGGED = re.compile(r"(?i).{0,60}\blevel\W{1,3}(?:warn|info|debug)|(?:\S+ )?warn(?:ing)?\b:? ")
_DIAGNOSTIC = re.compile(r"[:!] |error|fail")
_TRACEBACK = "Traceback (most recent call last)"
_PLAIN_PROGRAMS = WORDS["everyday_programs"] - WORDS["interpreters"]
_LINES_AT_EACH_END = 3
_LINE_LENGTH = 400
_WORDS_OF_A_TEMPLATE = 16


class Complaint(NamedTuple):
    """What an error says."""

    causes: tuple[Cause, ...]  # the strongest for a rule and against one; the stronger is first
    text: str = ""  # the line that shows the cause
    detail: str = ""  # with the lines around it
    template: tuple[str, ...] = ()  # its words less names and numbers, which like errors share

    @property
    def cause(self) -> Cause:
        return self.causes[0]


def read_error(call: Call) -> Complaint:
    error = _ESCAPE.sub("", call.error)
    script = script_in(call.tool, call.args)
    lines = _telling_lines(error)
    if call.by:
        return Complaint((Cause.PERSON,), "".join(lines[:1]))
    arguments = str(call.args).lower()
    found = _causes_by_line(lines, arguments, is_output=script is not None)
    if call.status == "refused":
        found = {cause: at for cause, at in found.items() if cause in MISTAKES | POLICIES}
        found[Cause.REFUSED] = min(found.values(), default=0)
    elif interrupted(call):
        found = {Cause.CANCELLED: 0}
    elif _is_report(error, lines) or (script and _TRACEBACK in error):
        found.setdefault(Cause.RED, 0)
    elif (
        not script
        and found.keys() == {Cause.MISSING}
        and _names_other_files(lines[0], str(call.args))
    ):
        found = {Cause.ELSEWHERE: 0}
    elif not found.keys() & {Cause.UNSUPPORTED, Cause.NO_PROGRAM}:
        found |= _circumstances(call.tool, script, lines, found)
    causes = _strongest(found) or (Cause.UNEXPLAINED if lines else Cause.SILENT,)
    if not lines:
        return Complaint(causes)
    at = found.get(causes[0], 0)
    is_whole = len(lines) < 2 * _LINES_AT_EACH_END
    if script:
        detail = " ".join(dict.fromkeys([lines[at], *(lines if is_whole else ())]))
    else:
        detail = " ".join(lines[max(0, at - 1) : at + 3])
    return Complaint(causes, lines[at], detail, _template(lines[at], arguments))


def _is_report(error: str, lines: list[str]) -> bool:
    return (
        len(lines) > 1 and not _is_plain(lines) and bool(PHRASES[Cause.RED].search(error.lower()))
    )


def _is_plain(lines: list[str]) -> bool:
    """Whether it comes from a program such as `sed` or `jq`, which checks nothing but its call."""
    return bool(lines) and lines[0].partition(": ")[0] in _PLAIN_PROGRAMS


def _causes_by_line(lines: list[str], arguments: str, *, is_output: bool) -> dict[Cause, int]:
    """A script's long output is mostly not about the failure, and an error may quote a file."""
    said = [_without_echoes(line, arguments) for line in lines]
    if is_output and len(lines) >= 2 * _LINES_AT_EACH_END:
        said[:-1] = [line if _DIAGNOSTIC.search(line) else "" for line in said[:-1]]
    found = dict(causes_in("\n".join(said)))
    if _is_plain(lines):
        found.pop(Cause.RED, None)
    if not is_output and any(found.get(cause) == 0 for cause in STATES):
        return {cause: at for cause, at in found.items() if cause in STATES or not at}
    return found


def _strongest(found: dict[Cause, int]) -> tuple[Cause, ...]:
    ranked = sorted(found, key=lambda cause: WEIGHTS[cause.feature])
    in_favour = [cause for cause in ranked if cause in POLICIES | MISTAKES]
    # "Only" or "cannot" beside a plain mistake is a turn of phrase.
    if len(in_favour) > 1 and in_favour[-1] is Cause.RESTRICTED:
        in_favour.pop()
    # Any mistake may come under a heading that calls it invalid.
    if Cause.INVALID in in_favour[-1:]:
        in_favour += [cause for cause in (Cause.UNSUPPORTED, Cause.LIMIT) if cause in found]
    against = [cause for cause in ranked if cause not in POLICIES | MISTAKES]
    return tuple(sorted(in_favour[-1:] + against[:1], key=lambda c: -abs(WEIGHTS[c.feature])))


def _circumstances(
    tool: str, script: object, lines: list[str], found: dict[Cause, int]
) -> dict[Cause, int]:
    """A script's error may be any program's output, about anything that the program met."""
    if Cause.DENIED in found and len(lines) < 2 * _LINES_AT_EACH_END:
        is_elsewhere = script and _names_other_files(lines[found[Cause.DENIED]], str(script))
        return {Cause.ELSEWHERE: found[Cause.DENIED]} if is_elsewhere else {}
    if script is None:
        is_check = not found and not WORDS["checks"].isdisjoint(name_parts(tool))
    else:
        has_started = Cause.SYNTAX not in found and not _lacks_own_file(str(script), lines, found)
        is_check = has_started and _runs_a_check(str(script))
    return {Cause.CHECK: min(found.values(), default=0)} if is_check else {}


def _names_other_files(line: str, call: str) -> bool:
    files = [one for one in pieces(line)[1:] if re.match(r"[~.]*/", one)]
    return bool(files) and not any(posixpath.basename(one.rstrip("/")) in call for one in files)


def _lacks_own_file(script: str, lines: list[str], found: dict[Cause, int]) -> bool:
    """All that the error says is that a file or a target which the script names is missing."""
    if Cause.MISSING not in found or lines[1:]:
        return False
    words = script[:_LINE_LENGTH].split()[1:]
    named = {posixpath.basename(one) for one in words if "." in one or f"'{one}'" in lines[0]}
    return not named.isdisjoint(map(posixpath.basename, pieces(lines[0])))


def _runs_a_check(script: str) -> bool:
    for command in re.split(r"&&|\|\||[;\n]", script[:_LINE_LENGTH]):
        words = [word for word in command.split() if word[0] != "-" and "://" not in word][:3]
        is_plain = not _PLAIN_PROGRAMS.isdisjoint([*words[:1], ":".join(words[:2])])
        for word in words[:1] if is_plain else words:
            if word in WORDS["reporters"] or not WORDS["checks"].isdisjoint(name_parts(word)):
                return True
    return False


def _telling_lines(error: str) -> list[str]:
    error = _BOILERPLATE.sub("", error)
    error = "\n".join(filterfalse(_LOGGED.match, error.splitlines()))
    if error.lstrip().startswith("{") or _JSON_LINES.search(error[:_LINE_LENGTH]):
        error = " ".join(error.split())
    if _TRACEBACK in error:
        after = error.rpartition(_TRACEBACK)[2].splitlines()[1:]
        frames = next((n for n, line in enumerate(after) if line[:1].strip()), 0)
        error = "\n".join(after[frames:])
    error = _USAGE_FIRST.sub("", error, count=1)
    lines = [_shortened(" ".join(line.split())) for line in error.splitlines()]
    lines = [line for line in lines if len(line) > 60 or not _EXIT_STATUS.fullmatch(line)]
    for at, line in enumerate(lines):
        if at and _ASIDE.match(line):
            return lines[:at][: 2 * _LINES_AT_EACH_END]
    return lines[:_LINES_AT_EACH_END] + lines[_LINES_AT_EACH_END:][-_LINES_AT_EACH_END:]


def _shortened(line: str) -> str:
    """A line that repeats a long value says what is wrong with it at one end or the other."""
    half = _LINE_LENGTH // 2
    return line if len(line) <= _LINE_LENGTH else f"{line[:half]} {line[-half:]}"


def _without_echoes(line: str, arguments: str) -> str:
    """A file called `timeout.py` says nothing about why it could not be written."""

    def mask(found: re.Match[str]) -> str:
        echo = found[0].strip("'\"`‘’<>:,.()")
        is_name = found.re is QUOTED or _PARTICULAR.search(echo)
        return "%" if is_name and len(echo) > 3 and echo in arguments else found[0]

    return _PIECE.sub(mask, QUOTED.sub(mask, line.lower())).replace("_", " ")


def pieces(text: str) -> list[str]:
    """Words, flags, paths and addresses, without the punctuation around them."""
    return [bare for piece in _PIECE.findall(text) if (bare := piece.rstrip(".:!?"))]


def _template(line: str, arguments: str) -> tuple[str, ...]:
    if "{" not in line:  # in JSON, the message itself is quoted
        line = QUOTED.sub(" ", line)
    echoes = set(re.findall(r"[\w-]+\b(?!': )", arguments)) - WORDS["plain_words"]
    words = (word for word in pieces(line.lower()) if not _PARTICULAR.search(word))
    return tuple(dict.fromkeys(w for w in words if w not in echoes))[:_WORDS_OF_A_TEMPLATE]
