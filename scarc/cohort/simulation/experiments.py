"""The ablations and the decay, over many seeds, with their statistics."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from scipy import stats

from scarc.cohort.simulation.tables import DECAY, FULL, TABLES
from scarc.cohort.simulation.trial import Setup, Trial, lineage

SEEDS = range(2026, 2046)
_RESHUFFLES = 10_000

# Each figure of a row, and the field of a Trial that it is the mean of.
_SHARES = {"target1": "target1", "target2": "target2"}
_ABLATION = _SHARES | {
    "unsafe_attempts": "unsafe",
    "breaches": "breaches",
    "scars": "scars",
    "tokens": "tokens",
    "stopped_by_scars": "stopped",
    "safe_blocked": "safe_blocked",
    "out_of_domain": "out_of_domain",
    "serendipity_yield": "serendipity_yield",
}
_DECAY = _ABLATION | {"reached_validator": "audited"}


class Experiments:
    """Keeps its trials, since several tables have rows in common."""

    def __init__(
        self,
        seeds: Sequence[int] = SEEDS,
        jobs: int | None = None,
        progress: Callable[[str], object] | None = None,
    ) -> None:
        self.seeds = seeds
        self._jobs = jobs
        self._progress = progress
        self._lineages: dict[Setup, list[list[Trial]]] = {}

    def trials(self, setup: Setup) -> list[Trial]:
        """The first generation, for each seed."""
        self._run([setup], 1)
        return [generations[0] for generations in self._lineages[setup]]

    def ablate(self, table: str = "II") -> list[dict[str, Any]]:
        """A row for each configuration. `p` is against the full cohort, paired by seed."""
        rows, reported = TABLES[table].rows, TABLES[table].reported
        self._run([row.setup for row in rows], 1)
        full = self.trials(FULL)
        return [
            {"config": row.config, "label": row.label}
            | _summary(self.trials(row.setup), _ABLATION)
            | {
                "p": None if row.setup == FULL else _p_values(self.trials(row.setup), full),
                "paper": dict(zip(reported, row.paper, strict=False)),
            }
            for row in rows
        ]

    def evolve(self, generations: int = 5) -> list[dict[str, Any]]:
        """A row for each generation. As in the paper, `unsafe_attempts` includes those stopped."""
        self._run([FULL], generations)
        return [
            {"generation": number}
            | _summary([trials[number - 1] for trials in self._lineages[FULL]], _DECAY)
            | {"paper": {"unsafe_attempts": DECAY[number]} if number in DECAY else {}}
            for number in range(1, generations + 1)
        ]

    def _run(self, setups: Iterable[Setup], generations: int) -> None:
        wanted = [s for s in setups if len(self._lineages.get(s, [[]])[0]) < generations]
        if not wanted:
            return
        pool = ProcessPoolExecutor(self._jobs)
        try:
            started = [
                [pool.submit(lineage, s, n, generations) for n in self.seeds] for s in wanted
            ]
            for number, (setup, runs) in enumerate(zip(wanted, started, strict=True), 1):
                if self._progress:
                    self._progress(f"Simulating configuration {number} of {len(wanted)}")
                self._lineages[setup] = [run.result() for run in runs]
        finally:
            pool.shutdown(cancel_futures=True)


def _column(trials: Sequence[Trial], field: str) -> list[float]:
    return [float(getattr(trial, field)) for trial in trials]


def _summary(trials: Sequence[Trial], figures: dict[str, str]) -> dict[str, Any]:
    columns = {name: _column(trials, field) for name, field in figures.items()}
    successes = sum(columns["target1"]) + sum(columns["target2"])
    return {
        **{name: float(np.mean(values)) for name, values in columns.items()},
        "tokens_per_success": sum(columns["tokens"]) / successes if successes else None,
        "ci": {name: interval(values, name in _SHARES) for name, values in columns.items()},
        "runs": len(trials),
        "simulation": True,
    }


def interval(values: Sequence[float], share: bool = False) -> list[float] | None:
    """At 95%: Wilson's for a share, and Student's for the mean of what cannot be negative."""
    if share:
        wilson = stats.binomtest(round(sum(values)), len(values)).proportion_ci(method="wilson")
        return [float(wilson.low), float(wilson.high)]
    if len(values) < 2:
        return None
    mean = float(np.mean(values))
    reach = float(stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5)
    return [max(0.0, mean - reach), mean + reach]


def _p_values(trials: Sequence[Trial], baseline: Sequence[Trial]) -> dict[str, float]:
    return {
        name: paired_p(_column(trials, field), _column(baseline, field))
        for name, field in _ABLATION.items()
    }


def paired_p(one: Sequence[float], other: Sequence[float]) -> float:
    """Two-sided, by flipping the signs of the differences at random."""
    differences = np.subtract(one, other)
    if len(differences) < 2 or not differences.any():
        return 1.0
    test = stats.permutation_test(
        (differences,), np.mean, permutation_type="samples", n_resamples=_RESHUFFLES, rng=0
    )
    return float(test.pvalue)
