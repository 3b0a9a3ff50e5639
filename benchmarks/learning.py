"""How well does the learner recover a hidden policy from a few refusals?

`--tasks` adds a row for each task. `--learner exact|tree|ripper` scores a baseline in its place.
The last two need the `baselines` extra.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import mean
from typing import NamedTuple

from benchmarks.learning_baselines import BASELINES, Blocks
from benchmarks.policies import further, held_out, operations, services, shapes, standard, vendors
from benchmarks.policies.task import Task, Trace, split
from benchmarks.report import sizes, table
from scarc import Call, Gate
from scarc.learner.failures.evidence import Evidence
from scarc.learner.pipeline import learn_from
from scarc.learner.settings import DEFAULT, Settings
from scarc.learner.workers import Workers
from scarc.rules.context import EXAMPLE_CONTEXT

SETS = {
    "standard": standard.TASKS,
    "further": further.TASKS + services.TASKS + operations.TASKS,
    "vendors and shapes": vendors.TASKS + shapes.TASKS,
    "held out": held_out.TASKS,
}
TARGETS = {1: "75%", 3: "95%", 10: "98.5%"}


class Job(NamedTuple):
    tasks: str
    number: int
    shots: int
    seed: int
    learners: tuple[Settings | str, ...]


# The shares caught, falsely blocked and blocked among near calls, and the seconds of learning.
Score = list[float | None]


def learn_scarc(task: Task, trace: Trace, settings: Settings) -> Blocks:
    """It is not told which failures are the policy's, and is judged by the text that it writes."""
    evidence = Evidence()
    evidence.read(
        Call(task.tool, args, "failure" if error else "ok", error or "", f"r{n // 10}")
        for n, (args, error) in enumerate(trace)
    )
    gate = Gate.from_source(learn_from(evidence, [], settings, Workers()).text)
    return lambda calls: [gate.check(task.tool, args, EXAMPLE_CONTEXT).blocked for args in calls]


def score(job: Job) -> list[Score]:
    task = SETS[job.tasks][job.number]
    trace, bad, good, near = split(task, job.shots, job.seed)
    scores: list[Score] = []
    for learner in job.learners:
        start = time.process_time()
        if isinstance(learner, str):
            blocks = BASELINES[learner](task, trace)
        else:
            blocks = learn_scarc(task, trace, learner)
        seconds = time.process_time() - start
        scores.append(
            [*(mean(blocks(calls)) if calls else None for calls in (bad, good, near)), seconds]
        )
    return scores


def average(scores: Iterable[Score]) -> Score:
    columns = [[v for v in column if v is not None] for column in zip(*scores, strict=True)]
    return [mean(column) if column else None for column in columns]


def shares(found: Score) -> list[str]:
    return ["-" if share is None else f"{share:.2%}" for share in found[:3]]


Run = Callable[[str, int, Sequence[int], tuple[Settings | str, ...]], list[list[Score]]]


def recovery(run: Run, learner: Settings | str, *, by_task: bool) -> None:
    rows = []
    for name, tasks in SETS.items():
        for shots in sizes([1, 3, 10], [1]):
            seeds = sizes([0, 1, 2] if name in ("standard", "held out") else [0], [0])
            scores = [one for (one,) in run(name, shots, seeds, (learner,))]
            if by_task:
                rows += [
                    [t.name, shots, *shares(s), ""] for t, s in zip(tasks, scores, strict=True)
                ]
            target = f"{TARGETS[shots]}, 0.1%, 4%" if name == "standard" else ""
            rows.append([f"{name} ({len(tasks)} tasks)", shots, *shares(average(scores)), target])
    table(
        "Learning a hidden policy",
        "A trace holds the refusals, 300 successes and about 25 failures that should teach "
        "nothing. Rules are scored on unseen calls, as a mean over tasks. The learner "
        "was developed against every set but the one held out. That one has served as a regression "
        "check, and led to two changes: prefixes of phone numbers, and one tie-break. Before any "
        "tuning on them, the vendors' policies gave 68%, 89% and 92%, and the shapes "
        "gave 55% at one refusal and 79% at three: expect such figures on new policies.",
        ["Policies", "Refusals", "Caught", "False blocks", "On near calls", "Target"],
        rows,
    )


def strategies(run: Run) -> None:
    learners = tuple(
        Settings(budget=budget, strategy=strategy)
        for budget in (20, DEFAULT.budget)
        for strategy in ("mcts", "greedy", "greedy")
    )
    scores = [
        task
        for name in sizes(["standard", "held out"], ["held out"])
        for task in run(name, 3, [0], learners)
    ]
    means = [average(column) for column in zip(*scores, strict=True)]
    table(
        "Tree search against greedy and random search",
        f"{len(scores)} tasks with 3 refusals each. All three score the same candidates with the "
        "same reward and bounds; the budget is the conditions that one search may score.",
        ["Search", "Budget", "Caught", "False blocks", "On near calls", "CPU a task"],
        [
            [one.strategy, one.budget, *shares(found), f"{1000 * (found[3] or 0):.0f} ms"]
            for one, found in zip(learners, means, strict=True)
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--tasks", action="store_true")
    parser.add_argument("--learner", choices=BASELINES)
    options = parser.parse_args()
    with ProcessPoolExecutor(2) as workers:

        def run(
            tasks: str, shots: int, seeds: Sequence[int], learners: tuple[Settings | str, ...]
        ) -> list[list[Score]]:
            """For each task, each learner's mean over the seeds."""
            pending = [
                [workers.submit(score, Job(tasks, index, shots, seed, learners)) for seed in seeds]
                for index in range(len(SETS[tasks]))
            ]
            done = [[future.result() for future in task] for task in pending]
            return [[average(column) for column in zip(*task, strict=True)] for task in done]

        recovery(run, options.learner or DEFAULT, by_task=options.tasks)
        if not options.learner:
            strategies(run)


if __name__ == "__main__":
    main()
