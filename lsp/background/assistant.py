"""The slow questions that the server can ask, each answered by a worker."""

import asyncio
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import TypeVar

from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import DeclaredRule, Library
from scarc.rules.evaluator import blocks
from scarc.rules.model import Rule
from scarc.syntax.printer import Example

from ..features.actions import Action, added_examples, lacks_examples
from ..features.lens import Record
from . import proofs
from .worker import Worker

Answer = TypeVar("Answer")

_NOBODY_WAITS = 10  # niceness
_PATIENCE = 10  # seconds that a hover or a menu waits for the prover


class Assistant:
    """There are three workers, so that a hover waits for no library's proofs and no replay."""

    def __init__(self) -> None:
        self._questions = Worker()
        self._prover, self._replayer = Worker(_NOBODY_WAITS), Worker(_NOBODY_WAITS)

    async def findings(self, paths: list[Path], library: Library) -> list[Diagnostic]:
        found = await self._prover.run(proofs.findings, proofs.Snapshot.of(paths, library))
        sources = {module.source.path: module.source for module in library.modules}
        return [
            Diagnostic.of(problem, sources[path], 0) for path, problem in found if path in sources
        ]

    async def examples(self, declared: DeclaredRule) -> list[Example]:
        """One blocked call and one allowed. The prover's stand in where the rule has none."""
        rule = declared.rule
        own = [one for one in declared.examples if blocks(rule, one.request) == one.blocked]
        if len({one.blocked for one in own}) < 2:
            own += await _in_time(self._questions.run(proofs.examples, rule)) or []
        first = {example.blocked: example for example in reversed(own)}
        return [first[blocked] for blocked in (True, False) if blocked in first]

    async def rewrites(
        self, paths: list[Path], library: Library, declared: DeclaredRule
    ) -> list[Action]:
        """Merging a rule with its siblings, and adding the examples that it lacks."""
        snapshot, name = proofs.Snapshot.of(paths, library), declared.rule.name
        job = self._questions.run(proofs.merge_with_siblings, snapshot, declared.source.path, name)
        edits = await _in_time(job)
        merges = [Action(f"Merge `{name}` with its siblings", edits)] if edits else []
        examples = await self.examples(declared) if lacks_examples(declared) else []
        return [*merges, *added_examples(declared, examples)]

    async def record(self, rule: Rule, traces: Sequence[Path], bundle: Path) -> Record:
        return await self._replayer.run(_record, rule, traces, bundle)


async def _in_time(answer: Awaitable[Answer]) -> Answer | None:
    try:
        return await asyncio.wait_for(answer, _PATIENCE)
    except TimeoutError:
        return None


def _record(rule: Rule, traces: Sequence[Path], bundle: Path) -> Record:
    from .records import record  # trace readers and signatures are for the worker alone to load

    return record(rule, traces, bundle)
