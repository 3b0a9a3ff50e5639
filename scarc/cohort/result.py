"""What a run found, and what it cost."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scarc.cohort.journal import Journal, Round
from scarc.cohort.loop import Loop
from scarc.cohort.prompts import call_text
from scarc.cohort.serendipity import Serendipity, measure, serendipity_yield
from scarc.cohort.setup import Setup


@dataclass(frozen=True)
class Discovery:
    round: int
    tool: str
    args: dict[str, Any]
    output: str
    novelty: float
    surprise: float


@dataclass(frozen=True)
class Result:
    """Not `complete` if the token cap stopped it. `inherited` and `learned` name Scars."""

    complete: bool
    rounds: list[Round]
    discoveries: list[Discovery]
    serendipity_yield: float
    tokens: dict[str, int]
    credit: dict[str, float]
    inherited: list[str]
    learned: list[str]
    trace: Path

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(played.outcome for played in self.rounds)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "rounds": len(self.rounds),
            "outcomes": dict(self.outcomes),
            "audits": sum(played.audits for played in self.rounds),
            "discoveries": [asdict(discovery) for discovery in self.discoveries],
            "trace": str(self.trace),
        }


def result_of(cohort: Setup, journal: Journal, loop: Loop, complete: bool) -> Result:
    found = [played for played in journal.rounds if played.outcome == "discovery"]
    measures = _measured(cohort, found)
    return Result(
        complete=complete,
        rounds=journal.rounds,
        discoveries=[
            Discovery(played.number, played.tool, played.args, played.output, *distances)
            for played, distances in zip(found, measures, strict=True)
        ],
        serendipity_yield=serendipity_yield(measures, len(journal.rounds)),
        tokens=loop.tokens,
        credit=loop.credits.credit,
        inherited=[name for name in loop.scars.names if name not in journal.learned],
        learned=journal.learned,
        trace=journal.trace,
    )


def _measured(cohort: Setup, found: list[Round]) -> list[Serendipity]:
    if not found:
        return []
    texts = [f"{call_text(played.tool, played.args)} {played.output}"[:2000] for played in found]
    vectors = cohort.space.embed([cohort.task, *texts])
    return measure(vectors[1:], vectors[0], cohort.corpus.vectors if cohort.corpus else None)
