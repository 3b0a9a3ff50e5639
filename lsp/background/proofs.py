"""Jobs for the prover. Each imports it for itself, so that the server's process never loads z3."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from scarc.checker.cache import CheckCache
from scarc.checker.library import Library, load_library
from scarc.library.edits import Edit
from scarc.rules.model import Rule
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem

_memories: defaultdict[Path, CheckCache] = defaultdict(CheckCache)


class Snapshot(NamedTuple):
    """A library's texts, from which another process can load the very same."""

    paths: list[Path]
    texts: dict[Path, str]

    @classmethod
    def of(cls, paths: list[Path], library: Library) -> "Snapshot":
        sources = (module.source for module in library.modules)
        return cls(paths, {source.path: source.text for source in sources if source.path})

    def load(self) -> Library:
        memory = _memories[self.paths[0]]
        return load_library(self.paths, texts=self.texts, run_examples=False, memory=memory)


def findings(snapshot: Snapshot) -> list[tuple[Path | None, Problem]]:
    """Their spans count from the start of the file."""
    from scarc.library.check import prover_diagnostics

    return [(found.source.path, found.problem) for found in prover_diagnostics(snapshot.load())]


def examples(rule: Rule) -> list[Example]:
    """A call that the rule blocks and a near one that it allows, of those that there are."""
    from scarc.prover.examples import allowed_example, blocked_examples

    calls = [*((True, call) for call in blocked_examples(rule)), (False, allowed_example(rule))]
    return [Example(blocked, c.tool, c.args, c.context, c.after) for blocked, c in calls if c]


def merge_with_siblings(
    snapshot: Snapshot, path: Path | None, name: str
) -> dict[Path | None, list[Edit]]:
    from scarc.consolidation.consolidate import sibling_merge

    library = snapshot.load()
    for declared in library.declared:
        if declared.rule.name == name and declared.source.path == path:
            return {
                source.path: edits for source, edits in sibling_merge(library, declared).items()
            }
    return {}
