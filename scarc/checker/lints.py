"""Tests that are well formed, yet do not say what their author meant. None needs the prover."""

import re
from collections.abc import Iterator, Sequence

from scarc.checker.shapes import Shape, Undeclared, shape_of
from scarc.checker.suggestion import unknown
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Move,
    Not,
    Predicate,
    Subject,
    Test,
    Variable,
    routes,
)
from scarc.rules.notation import json_text, key_text, operand_text, subject_text
from scarc.rules.values import number_of
from scarc.syntax import tree
from scarc.syntax.problem import Fix, Problem

Written = tuple[Test, tree.Test | tree.LetName]

_COMMAND_KEYS = frozenset({"command", "cmd", "script", "commands", "command_line", "shell"})
_COMMAND_GLOB = re.compile(r"[a-z][\w-]*(?: -\S+)+ ?\*|(?:rm|sudo|git) .*\*")
_EXTENSION_GLOB = re.compile(r"\*(?!\*)[^/@]*\.\w+\*?")
_ADDRESS_KEY = re.compile(r"host|domain|server|origin|mail|^(?:to|from|cc|bcc)$", re.IGNORECASE)
_FIELDS_WITHOUT_FOLDERS = frozenset({"program", "host", "tables", "scheme"})


def lint_tests(tests: Sequence[Written], arguments: Shape) -> Iterator[Problem]:
    for test, node in tests:
        shape = shape_of(test.subject, arguments)
        if isinstance(shape, Undeclared):
            yield _undeclared(shape, node)
            continue
        yield from _against_shape(test, node, shape)
        if isinstance(node, tree.Test) and isinstance(test.operand, str):
            if test.op == "matches":
                yield from _backspace(test.operand, node.operand or node)
            elif test.op == "like":
                yield from _glob(test.subject, test.operand, node.operand or node)


def lint_negations(
    condition: Predicate, tests: Sequence[Written], arguments: Shape
) -> Iterator[Problem]:
    nodes = dict(reversed(tests))
    for test, is_negated, present in _in_context(condition, False, frozenset()):
        node = nodes.get(test)
        if node is None:
            continue
        if is_negated and test.op == "in" and test.subject.steps[-2:] == ("tables", Move.EACH):
            yield _allow_list(node)
        if (
            is_negated == (test.op == "!=")
            or test.op == "exists"
            or Move.EACH in test.subject.steps
        ):
            continue
        shape = shape_of(test.subject, arguments)
        argument = _argument(test.subject)
        if isinstance(shape, Shape) and shape.is_optional and argument not in present:
            name = subject_text(argument if argument.steps else test.subject)
            message = f"`{name}` is optional, and this test is true when it is left out"
            advice = (
                f"put `{name} exists and` before it, or `not ({name} exists) or` if that is meant"
            )
            yield _warning("negated-optional", node, message, advice)


def _in_context(
    predicate: Predicate, is_negated: bool, present: frozenset[Subject]
) -> Iterator[tuple[Test, bool, frozenset[Subject]]]:
    """Each test, whether it is negated, and the arguments whose absence the author has handled."""
    if isinstance(predicate, Test):
        yield predicate, is_negated, present
    elif isinstance(predicate, Not):
        yield from _in_context(predicate.part, not is_negated, present)
    else:
        is_conjunction = isinstance(predicate, And) != is_negated
        for part in predicate.parts:
            test = part.part if isinstance(part, Not) else part
            if isinstance(test, Test):
                is_positive = (is_negated == isinstance(part, Not)) != (test.op == "!=")
                if test.op == "exists" or (is_conjunction and is_positive):
                    present |= {_argument(test.subject)}
        for part in predicate.parts:
            yield from _in_context(part, is_negated, present)


def _argument(subject: Subject) -> Subject:
    """The subject up to its first view."""
    views = [at for at, step in enumerate(subject.steps) if isinstance(step, Move)]
    return Subject(subject.steps[: min(views, default=None)], subject.root)


def _allow_list(node: tree.Test | tree.LetName) -> Problem:
    message = "one allowed table lets the whole statement through"
    advice = "drop the `[*]`: then the rule blocks if any table is outside the list"
    star = node.subject.steps[-1] if isinstance(node, tree.Test) and node.subject.steps else None
    fix = Fix("Drop the `[*]`", star.start, star.end, "") if star else None
    return _warning("loose-allow-list", node, message, advice, fix)


def _undeclared(missing: Undeclared, node: tree.Test | tree.LetName) -> Problem:
    key, owner = missing.key, missing.owner
    words = [n for n in tree.walk(node) if isinstance(n, tree.Word) and n.text == key]
    if owner.view:
        code, message = "unknown-field", f"`{owner.view.value}` gives no field `{key}`"
    elif owner.kind == "object":
        code, message = "unknown-argument", f"the tool declares no argument `{key}`"
    else:
        code, message = "unknown-field", f"a {owner.kind} has no field `{key}`"
    problem = unknown(code, words[0] if words else node, message, key, owner.fields, key_text)
    return problem if words else problem._replace(fix=None)


def _against_shape(test: Test, node: tree.Test | tree.LetName, shape: Shape) -> Iterator[Problem]:
    operand = test.operand
    if isinstance(operand, Variable):
        return
    if test.op in ORDER_OPS:
        yield from _ordering(test, node, shape)
    elif test.op in ("==", "!=", "in"):
        values = operand if isinstance(operand, tuple) else (operand,)
        texts = [value for value in values if isinstance(value, str)]
        if impossible := [text for text in texts if not _can_be(test.subject, shape, text)]:
            literals = {n.value: n for n in tree.walk(node) if isinstance(n, tree.Literal)}
            for text in impossible:
                problem = _never_equal(test.subject, shape, text, literals.get(text, node))
                yield problem if text in literals else problem._replace(fix=None)


def _ordering(test: Test, node: tree.Node, shape: Shape) -> Iterator[Problem]:
    if shape.kind not in ("bool", "string"):
        return
    name = subject_text(test.subject)
    if shape.kind == "bool" or _is_wordy(shape):
        message = f"`{name}` is never a number, so `{test.op}` cannot order it"
        yield Problem("type", node.start, node.end, message, "use `==` or `in`")
    elif not shape.choices:
        message = f"`{name}` is text, and this test blocks all text that spells no number"
        yield _warning("type", node, message, f"for its length, write `len({name})`")


def _can_be(subject: Subject, shape: Shape, text: str) -> bool:
    if shape.choices:
        return text in shape.choices
    if shape.kind == "number":
        return number_of(text) is not None
    if shape.kind == "bool":
        return text in ("true", "false")
    return _as_the_view_gives(subject, text) == text


def _never_equal(subject: Subject, shape: Shape, text: str, place: tree.Node) -> Problem:
    name, never = subject_text(subject), f"is never {json_text(text)}"
    if shape.choices:
        return unknown("unknown-choice", place, f"`{name}` {never}", text, shape.choices, json_text)
    if shape.kind == "number":
        message = f"`{name}` is a number, and {never}"
        return Problem("type", place.start, place.end, message, "compare it with a number")
    if shape.kind == "bool":
        message = f"`{name}` is true or false, and {never}"
        return Problem("type", place.start, place.end, message, "write `true` or `false`")
    meant = json_text(_as_the_view_gives(subject, text))
    fix = Fix(f"Change to {meant}", place.start, place.end, meant)
    message = f"`{name}` {never}: the view changes the letter case"
    return _warning("wrong-case", place, message, f"write {meant}", fix)


def _is_wordy(shape: Shape) -> bool:
    return bool(shape.choices) and all(number_of(choice) is None for choice in shape.choices)


def _as_the_view_gives(subject: Subject, value: str) -> str:
    steps = tuple(s for s in subject.steps if s is not Move.EACH and not isinstance(s, int))
    if steps[-2:] in ((Move.SQL, "verb"), (Move.SQL, "object")):
        return value.upper()
    is_lowered = steps[-1:] == (Move.LOWER,) and Move.PATH not in steps
    if is_lowered or steps[-2:] in ((Move.SQL, "tables"), (Move.URL, "host"), (Move.URL, "scheme")):
        return value.lower()
    return value


def _backspace(pattern: str, place: tree.Node) -> Iterator[Problem]:
    if "\b" in pattern:
        text = operand_text(pattern.replace("\b", r"\b"))
        message = r"in a plain string, `\b` is a backspace and not a word edge"
        fix = _literal_fix("Use a raw string", place, text)
        yield _warning("backspace-in-pattern", place, message, f"write {text}", fix)


def _glob(subject: Subject, glob: str, place: tree.Node) -> Iterator[Problem]:
    steps = [s for s in routes(subject)[0].steps if s not in (Move.LOWER, Move.EACH)]
    key = steps[-1] if steps and isinstance(steps[-1], str) else None
    is_raw_text = Move.SHELL not in steps and (key is not None or not steps)
    if is_raw_text and ((key or "").lower() in _COMMAND_KEYS or _COMMAND_GLOB.fullmatch(glob)):
        message = "a glob misses most ways to write a command, and its `*` stops at `/`"
        advice = f'read it as a shell does: `shell({subject_text(subject)}).program == "…"`'
        yield _warning("glob-on-command", place, message, advice)
    elif _EXTENSION_GLOB.fullmatch(glob) and not (key and _has_no_folders(key)):
        text = json_text("**/" + glob)
        message = "`*` stops at `/`, so this misses such files in other folders"
        fix = _literal_fix(f"Change to {text}", place, text)
        yield _warning("shallow-glob", place, message, f"write {text}", fix)


def _has_no_folders(key: str) -> bool:
    return key in _FIELDS_WITHOUT_FOLDERS or bool(_ADDRESS_KEY.search(key))


def _literal_fix(title: str, place: tree.Node, text: str) -> Fix | None:
    """None where a let stands there, since other rules may use it."""
    return Fix(title, place.start, place.end, text) if isinstance(place, tree.Literal) else None


def _warning(
    code: str, node: tree.Node, message: str, advice: str, fix: Fix | None = None
) -> Problem:
    return Problem(code, node.start, node.end, message, advice, "warning", fix)
