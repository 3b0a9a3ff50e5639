"""Text written as another language would want it, which here matches less than was meant."""

import re
from collections.abc import Iterator, Sequence

from scarc.rules.model import Move, Step, Subject, Test, constants_of, routes
from scarc.rules.notation import json_text, operand_text, subject_text
from scarc.rules.views import field_at
from scarc.rules.views.shell.arguments import SCRIPT_NAMES
from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem, warning

_COMMAND_GLOB = re.compile(r"[a-z][\w-]*(?: -\S+)+ ?\*|(?:rm|sudo|git) .*\*")
_EXTENSION_GLOB = re.compile(r"\*(?!\*)[^/@]*\.(?!(?:com|net|io|gov|edu)\Z)\w+\*?")
_ADDRESS_KEY = re.compile(r"host|domain|server|origin|mail|^(?:to|from|cc|bcc)$", re.IGNORECASE)
_ESCAPED_WINDOWS_PATH = re.compile(r"[A-Z]:[\t\n\r\b\f]\w")


def lint_operand(test: Test, node: tree.Test) -> Iterator[Problem]:
    operand, place = test.operand, node.operand or node
    if test.op in ("==", "!=", "in"):
        yield from _not_given(test, place)
    if not isinstance(operand, str):
        return
    if test.op == "matches":
        yield from _backspace(operand, place)
    elif _ESCAPED_WINDOWS_PATH.match(operand):
        text = operand_text(json_text(operand)[1:-1].replace("\\\\", "\\"))
        message = r"in a plain string, `\t`, `\n` and their like are control characters"
        yield _rewritten("wrong-form", place, message, text, "Use a raw string")
    elif test.op == "like":
        yield from _glob(test.subject, operand, place)
    elif test.op == "under" and "*" in operand and not operand.startswith("**"):
        message = "`under` takes a folder, and reads `*` as itself"
        yield warning("wrong-form", place, message, "name the folder alone, or use `like`")


def _not_given(test: Test, place: tree.Node) -> Iterator[Problem]:
    field = field_at([step for step in test.subject.steps if step is not Move.LOWER])
    if field is None or field.never is None:
        return
    form, why, advice = field.never
    for value in constants_of(test.operand):
        if isinstance(value, str) and re.search(form, value):
            message = f"`{subject_text(test.subject)}` is not {json_text(value)}: {why}"
            yield warning("wrong-form", place, message, advice)


def _backspace(pattern: str, place: tree.Node) -> Iterator[Problem]:
    if "\b" in pattern:
        text = operand_text(pattern.replace("\b", r"\b"))
        message = r"in a plain string, `\b` is a backspace and not a word edge"
        yield _rewritten("backspace-in-pattern", place, message, text, "Use a raw string")


def _glob(subject: Subject, glob: str, place: tree.Node) -> Iterator[Problem]:
    steps = [s for s in routes(subject)[0].steps if s not in (Move.LOWER, Move.EACH)]
    key = steps[-1] if steps and isinstance(steps[-1], str) else None
    is_raw_text = Move.SHELL not in steps and (key is not None or not steps)
    if is_raw_text and ((key or "").lower() in SCRIPT_NAMES or _COMMAND_GLOB.fullmatch(glob)):
        as_given = Subject(tuple(s for s in subject.steps if s is not Move.LOWER), subject.root)
        view = subject_text(as_given.then(Move.SHELL))
        message = "a glob misses most ways to write a command, and its `*` stops at `/`"
        advice = f'read it as a shell does: `{view}.program == "…"`'
        yield warning("glob-on-command", place, message, advice)
    elif _EXTENSION_GLOB.fullmatch(glob) and not _has_no_folders(steps, key):
        text = json_text("**/" + glob)
        message = "`*` stops at `/`, so this misses such files in other folders"
        yield _rewritten("shallow-glob", place, message, text, f"Change to {text}")
    elif "*" not in glob and (glob.endswith("%") or re.match("%[^0-9]", glob)):
        message = "`like` takes a glob, and reads `%` as itself"
        yield warning("wrong-form", place, message, "any text is `**`; or use `contains`")


def _has_no_folders(steps: Sequence[Step], key: str | None) -> bool:
    field = field_at(steps)
    return bool(field.shape) if field else bool(key and _ADDRESS_KEY.search(key))


def _rewritten(code: str, place: tree.Node, message: str, text: str, title: str) -> Problem:
    """It has no fix where a let stands there, since other rules may use it."""
    fix = Fix(title, place.start, place.end, text) if isinstance(place, tree.Literal) else None
    return warning(code, place, message, f"write {text}", fix)
