"""How well does the learner recover a made-up policy from a few refusals?

`--each` adds a row for each policy.
"""

import sys
from collections.abc import Iterable, Sequence
from statistics import mean

from benchmarks.policies.standard import TASKS
from benchmarks.policies.task import Task, split
from benchmarks.report import sizes, table
from scarc import Call, Gate, learn
from scarc.rules.context import EXAMPLE_CONTEXT

Shares = Sequence[float | None]  # None where there was no such call


def average(rows: Iterable[Shares]) -> list[str]:
    columns = [[v for v in column if v is not None] for column in zip(*rows, strict=True)]
    return [f"{mean(column):.2%}" if column else "-" for column in columns]


def trial(task: Task, shots: int, seed: int) -> Shares:
    """The learner is not told which failures are the policy's, and is judged by its text."""
    trace, *unseen = split(task, shots, seed)
    learned = learn(
        Call(task.tool, args, "failure" if error else "ok", error or "", f"r{n // 10}")
        for n, (args, error) in enumerate(trace)
    )
    gate = Gate.from_source(learned.text)
    verdicts = [[gate.check(task.tool, a, EXAMPLE_CONTEXT) for a in calls] for calls in unseen]
    is_false = any(one.blocked for one in verdicts[1] + verdicts[2])
    shares = [mean(one.blocked for one in found) if found else None for found in verdicts]
    return [*shares, 1.0 if is_false else 0.0]


def main() -> None:
    rows = []
    for shots in sizes([1, 3, 10], [1]):
        found = {t.name: [trial(t, shots, seed) for seed in sizes([0, 1], [0])] for t in TASKS}
        if "--each" in sys.argv:
            rows += [[name, shots, *average(trials)] for name, trials in found.items()]
        every = [one for trials in found.values() for one in trials]
        rows.append([f"all {len(TASKS)}", shots, *average(every)])
    table(
        "Recovering made-up policies",
        "The learner sees a few refusals among successes and unrelated failures. Enforced rules "
        "are scored on unseen calls; near calls are good ones that resemble the refused.",
        ["Policies", "Refusals", "Caught", "False blocks", "On near calls", "False rule"],
        rows,
    )


if __name__ == "__main__":
    main()
