"""Rewrites a library into fewer rules, and proves the new text against the old before writing."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scarc.checker.cache import CheckCache
from scarc.checker.diagnostic import Source
from scarc.checker.library import DeclaredRule, Library, load_library, rule_files
from scarc.consolidation.joining import joined
from scarc.consolidation.reduction import (
    Member,
    merge_siblings,
    reduce,
    rename_widened,
    sibling_families,
)
from scarc.consolidation.rewriting import edits_for, tests_with_lets
from scarc.errors import ScarcError
from scarc.files import as_saved, locked, refuse_to_overwrite, write_together
from scarc.library.check import always_blocks
from scarc.library.diff import uncovered
from scarc.library.edits import Edit, edited
from scarc.prover.implication import Prover
from scarc.prover.lattice import DIFFERENCES
from scarc.rules.call import Call
from scarc.rules.model import Rule
from scarc.rules.values import Json

_ATTEMPTS = 4


class RuleReport(NamedTuple):
    """What became of one rule. `into` are the rules that now block what it did."""

    rule: str
    file: str
    action: str
    into: list[str]
    note: str


@dataclass(frozen=True)
class Consolidation:
    """`texts` are the files that change. The counts leave out the standard library."""

    outcomes: list[RuleReport]
    texts: dict[Path, str]

    @property
    def before(self) -> int:
        return len(self.outcomes)

    @property
    def after(self) -> int:
        return sum(outcome.action in ("kept", "widened") for outcome in self.outcomes)

    @property
    def changes_rules(self) -> bool:
        return any(outcome.action != "kept" for outcome in self.outcomes)

    def as_json(self) -> dict[str, Json]:
        return {
            "before": self.before,
            "after": self.after,
            "files": [str(path) for path in self.texts],
            "rules": [outcome._asdict() for outcome in self.outcomes],
        }


def consolidate(
    paths: Sequence[Path] = (),
    output: Path | None = None,
    *,
    write: bool = True,
    evidence: Iterable[Call] | None = None,
) -> Consolidation:
    """In place, or into `output`. With `evidence`, rules may widen, but over no success in it."""
    files = rule_files(paths)
    calls = None if evidence is None else list(evidence)
    with locked(*files, *([output] if output and write else [])):
        memory = CheckCache()
        library = load_library(files or paths, memory=memory).sound()
        named: dict[Path | None, Path] = {file.resolve(): file for file in files}

        def reloaded(texts: dict[Path, str]) -> Library:
            return load_library(files, texts=texts, memory=memory) if texts else library

        entries, edits, new = _proved(library, named, reloaded, calls)
        # A merged rule takes its first member's place: that file is written before the others.
        texts = {named[source.path]: _applied(source, edits[source]) for source in edits}
        if output is not None:
            texts = {output: _one_file(new, named, output, memory)}
            if write and output.resolve() not in named:
                _keep_other_work(output, texts[output])
        if write:
            write_together({path: as_saved(path, text) for path, text in texts.items()})
    return Consolidation([_outcome(one) for one in entries if _is_own(one.declared)], texts)


def _keep_other_work(output: Path, text: str) -> None:
    def is_this_result(_: bytes) -> bool:
        return output.read_bytes() == text.encode()

    refuse_to_overwrite(output, "one of the files being consolidated", is_this_result)


def sibling_merge(library: Library, declared: DeclaredRule) -> dict[Source, list[Edit]]:
    """Edits that merge a rule with the siblings in its file. Empty if it has none."""
    entries = _entries(library, {declared.source.path}, ())
    own = next((entry for entry in entries if entry.declared is declared), None)
    for difference in DIFFERENCES:
        for family in sibling_families(entries, difference):
            if own is None or own not in family:
                continue
            trial = [Member(entry.declared, is_fixed=False) for entry in family]
            merge_siblings(trial, difference, tests_with_lets(library))
            if trial[family.index(own)].fate.action != "kept":
                rename_widened(trial, _names(library))
                edits = edits_for(library, trial)
                return edits if _keeps_meaning(library, declared.source, edits) else {}
    return {}


def _keeps_meaning(library: Library, source: Source, edits: dict[Source, list[Edit]]) -> bool:
    path = source.path or Path("unsaved.scar").resolve()
    texts = {one.source.path or path: one.source.text for one in library.modules}
    memory = CheckCache({one.source.path or path: one.source.document for one in library.modules})
    old = load_library([path], texts=texts, memory=memory)
    new = load_library(
        [path], texts={**texts, path: _applied(source, edits[source])}, memory=memory
    )
    return len(new.errors) <= len(old.errors) and not _unproved(old.rules, new.rules)


def _proved(
    library: Library,
    named: Container[Path | None],
    reloaded: Callable[[dict[Path, str]], Library],
    evidence: list[Call] | None,
) -> tuple[list[Member], dict[Source, list[Edit]], Library]:
    """Rules whose change cannot be proved on the new text are pinned, and the rest tried again."""
    intact, pinned = tests_with_lets(library), set[str]()
    for _ in range(_ATTEMPTS):
        entries = _entries(library, named, pinned)
        allowance: list[Rule] = []
        if evidence is None:
            reduce(entries, intact)
        else:
            from scarc.consolidation.generalize import generalize

            allowance = generalize(entries, evidence, intact)
        rename_widened(entries, _names(library))
        edits = edits_for(library, entries)
        new = reloaded({s.path: _applied(s, edits[s]) for s in edits if s.path})
        failed = _unproved(library.rules, new.rules, allowance) if edits else set()
        if not failed and not new.errors:
            return entries, edits, new
        failed |= {one.rule.name for one in new.declared if _has_error(one, new)}
        for entry in entries:
            group = {one.declared.rule.name for one in (entry, *entry.absorbed)}
            if group & failed or entry.rule.name in failed:
                pinned |= group
    raise ScarcError(
        "could not prove that the shorter library blocks the same calls; nothing was written"
    )


def _entries(
    library: Library, named: Container[Path | None], pinned: Container[str]
) -> list[Member]:
    """A rule that an `import … except` names must go on being there."""
    imports = (node for module in library.modules for node in module.imports)
    excepted = {word.text for node in imports for word in node.excepted}
    entries = []
    for one in library.declared:
        is_held = one.rule.name in pinned or one.rule.name in excepted
        entries.append(Member(one, is_held or not _is_own(one) or one.source.path not in named))
        if _is_own(one) and one.rule.mode != "off" and always_blocks(one.rule):
            entries[-1].set_aside("it blocks every call to its tools")
    return entries


def _names(library: Library) -> set[str]:
    """Also of the rules that an import leaves out."""
    return {one.rule.name for module in library.modules for one in module.rules}


def _is_own(declared: DeclaredRule) -> bool:
    return not declared.source.is_standard


def _has_error(declared: DeclaredRule, library: Library) -> bool:
    return any(one.severity == "error" for one in library.diagnostics_in(declared))


def _unproved(old: list[Rule], new: list[Rule], allowance: Sequence[Rule] = ()) -> set[str]:
    """The names of rules that may block a call which the other side does not."""
    old, new = ([rule for rule in rules if rule.mode != "off"] for rules in (old, new))
    found = [*uncovered(old, Prover(new)), *uncovered(new, Prover([*old, *allowance]))]
    return {rule.name for rule, _ in found}


def _applied(source: Source, edits: list[Edit]) -> str:
    text = edited(source.text, edits).rstrip("\n")
    return text + "\n" * bool(text)


def _one_file(
    library: Library, named: Container[Path | None], output: Path, memory: CheckCache
) -> str:
    text = joined(library, named, output)
    alone = load_library([output], texts={output.resolve(): text}, memory=memory)
    if alone.errors or set(alone.rules) != set(library.rules):
        raise ScarcError(f"these files would not mean the same in {output}; consolidate in place")
    return text


def _outcome(entry: Member) -> RuleReport:
    name, (action, _, note) = entry.declared.rule.name, entry.fate
    into = [heir.rule.name for heir in entry.successors()]
    if entry.rule.name != name:
        into = [entry.rule.name]
    return RuleReport(name, entry.declared.source.name, action, into, note)
