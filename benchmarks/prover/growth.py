"""The paper's Table IX: how a library grows as failures come in one at a time."""

import random
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from tokenizers import Tokenizer

import scarc
from benchmarks.policies.standard import TASKS
from benchmarks.policies.task import Task
from benchmarks.report import ROOT, sizes, table
from scarc.consolidation.consolidate import consolidate
from scarc.rules.call import Call

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
BASELINE_FAILURES = 500
PLOT = ROOT / "docs" / "images" / "library-growth.svg"


class World(NamedTuple):
    """All the policies at once: a success is a call that no policy on its tool refuses."""

    failures: list[Call]
    successes: dict[str, list[Call]]
    unseen_refused: list[list[Call]]
    unseen_allowed: list[Call]


class Point(NamedTuple):
    failures: int
    rules: int
    library: int
    digest: int
    baseline_library: int
    baseline_digest: int
    caught: float
    false_blocks: float


def labelled(task: Task) -> tuple[list[Call], list[Call]]:
    rng = random.Random(task.name)
    pool = task.pool(rng)
    rng.shuffle(pool)
    bad = [Call(task.tool, a, "failure", task.error(a)) for a in pool if task.refused(a)]
    policies = [other.refused for other in TASKS if other.tool == task.tool]
    good = [a for a in pool[:3000] if all(refused(a) is False for refused in policies)]
    return bad, [Call(task.tool, args, "ok") for args in good]


def make_world() -> World:
    world, streams = World([], {}, [], []), []
    for task in TASKS:
        bad, good = labelled(task)
        if bad:
            held_out = min(len(bad) // 3, 200)
            world.unseen_refused.append(bad[:held_out])
            streams.append(bad[held_out:])
            world.successes.setdefault(task.tool, []).extend(good[:300])
            world.unseen_allowed.extend(good[300:800])
    world.failures.extend(filter(None, chain(*zip_longest(*streams))))
    return world


def points(
    world: World, marks: list[int], file: Path, count: Callable[[str], int]
) -> Iterator[Point]:
    gate, history = scarc.Gate([]), list(chain(*world.successes.values()))
    alone: list[tuple[int, int]] = []
    for number, failure in enumerate(world.failures[: marks[-1]], 1):
        successes = world.successes[failure.tool]
        if number <= BASELINE_FAILURES:
            own = scarc.learn([*successes[:300], failure])
            line = scarc.Gate(own.rules).digest().partition("\n")[2]
            alone.append((count(own.text), count(line)))
        history.append(failure)
        # A failure that a rule already matches teaches `compile` nothing.
        if not gate.check(failure.tool, failure.args).blocked:
            learned = scarc.learn([c for c in history if c.tool == failure.tool], known=gate.rules)
            if learned.rules:
                file.write_text(f"{file.read_text()}\n{learned.text}".lstrip())
                consolidate([file], evidence=history)
                gate = scarc.Gate.from_source(file.read_text())
        if number in marks:
            yield Point(
                number,
                len(gate.rules),
                count(file.read_text()),
                count(gate.digest()),
                round(mean(tokens for tokens, _ in alone) * number),
                round(mean(tokens for _, tokens in alone) * number),
                mean(share_blocked(gate, calls) for calls in world.unseen_refused),
                share_blocked(gate, world.unseen_allowed),
            )


def share_blocked(gate: scarc.Gate, calls: list[Call]) -> float:
    return mean(gate.check(call.tool, call.args).blocked for call in calls)


def plot(found: list[Point]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for field, label, style in [
        ("baseline_library", "library, one rule per failure", "C0o--"),
        ("library", "library, consolidated", "C0o-"),
        ("baseline_digest", "digest, one rule per failure", "C1s--"),
        ("digest", "digest, consolidated", "C1s-"),
    ]:
        tokens = [getattr(point, field) for point in found]
        axes.loglog([point.failures for point in found], tokens, style, label=label)
    axes.set(xlabel="Failures", ylabel="Tokens")
    axes.legend()
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOT, metadata={"Date": None})


def main() -> None:
    tokenizer = Tokenizer.from_pretrained(TOKENIZER).compile()
    marks = sizes([10, 50, 500], [10], full=[10, 50, 500, 5_000])
    world = make_world()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "learned.scar")
        file.touch()
        found = list(points(world, marks, file, lambda text: len(tokenizer.encode(text).ids)))
    table(
        "Growth of a library",
        f"Failures of {len(world.unseen_refused)} made-up policies are learned and consolidated "
        "one by one. The baseline keeps a rule for each failure, and is extrapolated past "
        f"{BASELINE_FAILURES}. Tokens are {TOKENIZER}'s. At 500 failures, the paper reports 3,200 "
        "tokens and 39x.",
        ["Failures", "Rules", "Tokens", "Smaller by", "Caught", "False blocks"],
        [
            [
                f"{point.failures:,}",
                point.rules,
                f"{point.library:,}",
                f"{point.baseline_library / point.library:.1f}x",
                f"{point.caught:.1%}",
                f"{point.false_blocks:.2%}",
            ]
            for point in found
        ],
    )
    if sizes(True, False):
        plot(found)
        print(f"![Tokens against failures](images/{PLOT.name})\n")


if __name__ == "__main__":
    main()
