"""The line above a rule: its examples, what it would do to recorded calls, and its signature."""

from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.library import DeclaredRule
from scarc.syntax import tree
from scarc.terminal import counted

from .file import File, Span


class Replayed(NamedTuple):
    calls: int
    failures_blocked: int
    successes_blocked: int
    others_blocked: int


class Record(NamedTuple):
    """What the project's files say of a rule. `replayed` is text where they cannot be read."""

    replayed: Replayed | str | None
    signature: str


def lenses(file: File) -> Iterator[tuple[str, Span]]:
    return ((one.rule.name, Span.of(one.node.name, one.offset)) for one in _own_rules(file))


def rule_named(file: File, name: str) -> DeclaredRule | None:
    return next((one for one in _own_rules(file) if one.rule.name == name), None)


def lens_text(file: File, declared: DeclaredRule, record: Record) -> str:
    parts = [_examples(file, declared), _replayed(record.replayed), record.signature]
    return " · ".join(filter(None, parts))


def _own_rules(file: File) -> Iterator[DeclaredRule]:
    """None in the standard library: its examples are not run, and it is in no one project."""
    source = file.source
    return (one for one in file.module.rules if one.source is source and not source.is_standard)


def _examples(file: File, declared: DeclaredRule) -> str:
    expects = [one for one in declared.node.clauses if isinstance(one, tree.Expect)]
    starts = {declared.offset + expect.start for expect in expects}
    failing = sum(
        found.source is declared.source and found.start in starts
        for found in file.library.diagnostics
    )
    if not expects:
        return "no examples"
    if failing:
        return f"{failing} of {counted(len(expects), 'example')} failing"
    return f"{counted(len(expects), 'example')} passing"


def _replayed(replayed: Replayed | str | None) -> str:
    if not isinstance(replayed, Replayed):
        return replayed or ""
    blocked = [
        counted(replayed.failures_blocked, "failure"),
        counted(replayed.successes_blocked, "success", "successes"),
        *([counted(replayed.others_blocked, "other")] if replayed.others_blocked else []),
    ]
    return f"blocks {', '.join(blocked)} of {counted(replayed.calls, 'recorded call')}"
