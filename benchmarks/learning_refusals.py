"""The learner on refusals recorded from real programs, beside greedy search and a decision tree."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

from benchmarks.learning import Shares, average
from benchmarks.learning_baselines import tree_blocks
from benchmarks.report import DATA, ROOT, sizes, table
from scarc import Call, Gate
from scarc.learner.failures.evidence import Evidence
from scarc.learner.pipeline import learn_from
from scarc.learner.settings import DEFAULT, Settings
from scarc.learner.workers import Workers
from scarc.rules.values import Json

Record = dict[str, Json]
FITTED_ON, HELD_OUT = DATA / "refusals", ROOT / "benchmarks" / "refusals"
SUCCESSES = {"all": None, "10": 10}  # ten, as on a first day
COLUMNS = ["Caught", "False blocks", "On other kinds", "False rule"]


class Trial(NamedTuple):
    policy: str
    seen: list[Record]
    unseen: list[Record]  # the policy's refusals, and successes

    @property
    def system(self) -> str:
        return self.policy.partition("/")[0]

    def evidence(self) -> Evidence:
        found = Evidence()
        found.read(
            Call(r["tool"], r["args"], r["status"], r.get("error", ""), r["run"]) for r in self.seen
        )
        return found


@cache
def policies(folder: Path) -> dict[str, list[Record]]:
    found = {}
    for path in sorted(folder.rglob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            found[str(path.relative_to(folder)).removesuffix(".jsonl.gz")] = list(
                map(json.loads, lines)
            )
    return found


def trials(
    shots: int, successes: int | None, seeds: Sequence[int], folder: Path = FITTED_ON
) -> Iterator[Trial]:
    for (name, records), seed in product(policies(folder).items(), seeds):
        own = [record for record in records if not record.get("other")]
        first = own[: len(own) // 2]
        order = Random(f"{name}/{seed}").sample(range(len(first)), len(first))
        refused = [n for n in order if first[n]["policy"]]
        worked = [n for n in order if first[n]["status"] == "ok"]
        unrelated = [n for n in order if first[n]["status"] != "ok" and not first[n]["policy"]]
        seen = [first[n] for n in sorted(refused[:shots] + worked[:successes] + unrelated)]
        known = {json.dumps(record["args"], sort_keys=True) for record in seen}
        later = [r for r in records[len(first) :] if r["policy"] or r["status"] == "ok"]
        yield Trial(
            name, seen, [r for r in later if json.dumps(r["args"], sort_keys=True) not in known]
        )


def shares(trial: Trial, blocked: Sequence[bool]) -> Shares:
    found: list[list[bool]] = [[], [], []]
    for record, verdict in zip(trial.unseen, blocked, strict=True):
        found[0 if record["policy"] else 2 if record.get("other") else 1].append(verdict)
    return [
        *(mean(one) if one else None for one in found),
        1.0 if any(found[1] + found[2]) else 0.0,
    ]


def of_scarc(trial: Trial, settings: Settings = DEFAULT) -> Shares:
    gate = Gate.from_source(learn_from(trial.evidence(), [], settings, Workers()).text)
    calls = enumerate(trial.unseen)
    return shares(
        trial, [gate.begin(r["tool"], r["args"], run=str(n)).verdict.blocked for n, r in calls]
    )


def of_tree(trial: Trial) -> Shares:
    seen, unseen = ([record["args"] for record in part] for part in trial[1:])
    return shares(trial, tree_blocks(seen, [record["policy"] for record in trial.seen], unseen))


def rows_of(folder: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    for (setting, successes), shots in product(SUCCESSES.items(), sizes([1, 3, 10], [1])):
        chosen = list(trials(shots, successes, sizes([0, 1], [0]), folder))[:: sizes(1, 8)]
        learners: dict[str, Callable[[Trial], Shares]] = {"scarc": of_scarc}
        if shots == 1 and folder == FITTED_ON:
            learners["greedy"] = partial(of_scarc, settings=DEFAULT._replace(strategy="greedy"))
        if find_spec("sklearn"):
            learners["decision tree"] = of_tree
        rows += [[setting, shots, n, *average(map(one, chosen))] for n, one in learners.items()]
    return rows


def main() -> None:
    header = ["Successes seen", "Refusals", "Learner", *COLUMNS]
    table(
        "Refusals from real programs",
        f"Generated calls were run on real programs under [{len(policies(HELD_OUT))} policies]"
        "(../benchmarks/refusals/README.md) that the learner was not built on. Enforced rules are "
        "scored on unseen calls, and on good calls of other kinds than those seen. "
        '"False rule" is the share of trials that block any good call. The decision tree is told '
        "which failures matter.",
        header,
        rows_of(HELD_OUT),
    )
    table(
        "The refusals that it was fitted on",
        f"The same, for {len(policies(FITTED_ON))} other policies. Greedy is scarc without tree "
        "search.",
        header,
        rows_of(FITTED_ON),
    )


if __name__ == "__main__":
    main()
