"""The line above a rule: its examples, what it would do to recorded calls, and its signature."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import DeclaredRule
from scarc.syntax import tree
from scarc.terminal import counted

from .file import File, Span


class Replayed(NamedTuple):
    calls: int
    failures_blocked: int
    successes_blocked: int
    others_blocked: int
    undecided: int  # blocked too, but only for what could not be read


class Record(NamedTuple):
    """What the project's files say of a rule. `replayed` is text where they cannot be read."""

    replayed: Replayed | str | None
    signature: str


def lenses(file: File) -> Iterator[tuple[str, Span]]:
    """Each with the key for `rule_for`, which tells rules of the same name apart."""
    return ((key, Span.of(one.node.name, one.offset)) for key, one in _keyed(file))


def rule_for(file: File, key: str) -> DeclaredRule | None:
    return next((one for own, one in _keyed(file) if own == key), None)


def lens_text(file: File, declared: DeclaredRule, record: Record) -> str:
    found = file.library.diagnostics_in(declared)
    errors = [one for one in found if one.severity == "error" and one.code != "example-fails"]
    if errors:
        return f"{counted(len(errors), 'error')}: it cannot be signed as it is"
    warnings = sum(one.severity == "warning" for one in found)
    parts = [
        counted(warnings, "warning") if warnings else "",
        _examples(declared, found),
        _replayed(record.replayed),
        record.signature,
    ]
    return " · ".join(filter(None, parts))


def _keyed(file: File) -> Iterator[tuple[str, DeclaredRule]]:
    times = Counter[str]()
    for one in _own_rules(file):
        times[one.rule.name] += 1
        yield f"{one.rule.name} {times[one.rule.name]}", one


def _own_rules(file: File) -> Iterator[DeclaredRule]:
    """None in the standard library: its examples are not run, and it is in no one project."""
    source = file.source
    return (one for one in file.module.rules if one.source is source and not source.is_standard)


def _examples(declared: DeclaredRule, found: list[Diagnostic]) -> str:
    expects = [one for one in declared.node.clauses if isinstance(one, tree.Expect)]
    failing = sum(one.code == "example-fails" for one in found)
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
    text = f"blocks {', '.join(blocked)} of {counted(replayed.calls, 'recorded call')}"
    return text + (
        f", and {replayed.undecided:,} that it cannot decide" if replayed.undecided else ""
    )
