"""Fits the learner's weights to the refusals from real programs.

The score is linear in the weights. So each search is run once, its best conditions are tried on
unseen calls, and the weights are moved to where the learner would choose and enforce the useful
ones. Each is held near its `start`, which was set by judgement, and which stays for a weight that
this data says nothing of. `--write` stores the result. It needs numpy and scipy.
"""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from math import log2
from typing import NamedTuple, cast

from benchmarks.learning import average
from benchmarks.learning_refusals import COLUMNS, SUCCESSES, Trial, of_scarc, shares, trials
from benchmarks.report import table
from scarc.learner.failures.causes import PHRASES
from scarc.learner.failures.groups import grouped
from scarc.learner.search import score
from scarc.learner.search.fitting import Fitter, Successes, fit_of
from scarc.learner.search.modes import is_hopeless
from scarc.learner.settings import DEFAULT
from scarc.learner.weights import TABLE, WEIGHTS, Features, read_table
from scarc.rules.call import Request
from scarc.rules.evaluator import condition_for, example_reading

FALSE_BLOCK = 25  # blocking 1% of good calls costs as much as catching 25% of refusals gains
FALSE_RULE = 0.15
PULL = 2.5  # towards the start, for each bit squared
# A bit is a bit, and a longer list is never free.
FIXED = ("value.bits", "odds.counted", "at.choice", "test.family")
CONDITIONS = 8  # of each search
START = {row["name"]: float(row["start"]) for row in read_table()}


class Choice(NamedTuple):
    posterior: score.Posterior
    missed: float
    utility: float


def use(weights: dict[str, float]) -> None:
    cast("dict[str, float]", WEIGHTS).update(weights)


def reworded(trial: Trial) -> Trial:
    """The policy's errors in words that no phrase knows, as another program's may be."""

    def unknown(error: str) -> str:
        for phrases in PHRASES.values():
            error = phrases.sub("~", error.lower())
        return error

    seen = [r | {"error": unknown(r["error"])} if r["policy"] else r for r in trial.seen]
    return trial._replace(seen=seen)


def searches(trial: Trial) -> Iterator[list[Choice]]:
    evidence = trial.evidence()
    tool = trial.seen[0]["tool"]
    successes = Successes(evidence.sample(tool), {})
    readings = [example_reading(Request(tool, record["args"])) for record in trial.unseen]
    for group in grouped(evidence.failures.values(), to_search=True):
        if is_hopeless(group, DEFAULT):
            continue
        fitter = Fitter(successes, group, DEFAULT._replace(margin=4))
        space = next(fitter.searches(0, range(len(group)), -3))
        choices = []
        for one in sorted(space.answers, key=lambda one: -one.rank)[:CONDITIONS]:
            condition = condition_for(fit_of(space.pool, one, one.parts).condition)
            caught, *false, is_false = shares(trial, [bool(condition.outcome(r)) for r in readings])
            cost = FALSE_BLOCK * max(share or 0 for share in false) + FALSE_RULE * (is_false or 0)
            choices.append(Choice(one.posterior, one.missed, (caught or 0) - min(cost, 3)))
        if choices:
            yield choices


def amounts_of(features: Features) -> list[float]:
    found = dict.fromkeys(START, 0.0)
    for name, amount in features:
        found[name] += amount
    return list(found.values())


def fitted(data: Sequence[list[Choice]]) -> dict[str, float]:
    """The weights with the highest expected utility, where choices are a little random."""
    numpy, optimize = import_module("numpy"), import_module("scipy.optimize")
    choices = [choice for search in data for choice in search]
    owner = numpy.array([n for n, search in enumerate(data) for _ in search])
    amounts = numpy.array([[amounts_of(c.posterior[k]) for c in choices] for k in range(4)])
    missed = numpy.array([amounts_of((("left.unexplained", c.missed),)) for c in choices])
    utility, start = numpy.array([c.utility for c in choices]), numpy.array([*START.values()])
    bar = log2(score.BLOCKS_FROM / (1 - score.BLOCKS_FROM))
    pull = PULL * numpy.array([1000 if name in FIXED else 1 for name in START])

    def loss(weights: Sequence[float]) -> tuple[float, Sequence[float]]:
        against = numpy.exp2(-numpy.clip(amounts @ weights, -30, 30))
        doubts = 1 + against[2:].sum(0)
        share = 1 / against[0] * numpy.exp2(missed @ weights) / doubts
        share /= numpy.bincount(owner, share)[owner]
        enforced = 1 / (1 + (2**bar * against.sum(0)) ** 2)
        gain = share * enforced * utility
        by_rank = gain - share * numpy.bincount(owner, gain)[owner]
        by_odds = gain * 2 * (1 - enforced) * against / against.sum(0)
        by_odds[0] += by_rank
        by_odds[2:] += by_rank * against[2:] / doubts
        slope = numpy.log(2) * (numpy.einsum("kc,kcw->w", by_odds, amounts) + by_rank @ missed)
        moved = weights - start
        return (pull * moved**2).sum() - gain.sum(), 2 * pull * moved - slope

    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
    return {name: round(float(value), 1) + 0.0 for name, value in zip(START, found, strict=True)}


def main() -> None:
    use(START)
    data = [
        (trial.system, search)
        for successes in SUCCESSES.values()
        for shots, seed in ((1, 2), (3, 3), (3, 4))
        for trial in trials(shots, successes, [seed])
        for search in searches(reworded(trial) if seed == 4 else trial)
    ]
    if "--write" in sys.argv:
        weights = fitted([search for _, search in data])
        rows = [row | {"fitted": f"{weights[row['name']]:g}"} for row in read_table()]
        TABLE.write_text(
            "".join("\t".join(r) + "\n" for r in [rows[0], *(r.values() for r in rows)]), "utf-8"
        )
    without = {
        system: fitted([search for other, search in data if other != system])
        for system in dict(data)
    }

    def row(setting: str, shots: int) -> list[object]:
        found = []
        for trial in trials(shots, SUCCESSES[setting], [0, 1]):
            use(without[trial.system])
            found.append(of_scarc(trial))
        return [setting, shots, *average(found)]

    table(
        "Leaving one system out",
        "The policies of each real program, with weights fitted on the other programs. The kinds "
        "of test and the starting weights were written with all of them in view.",
        ["Learned from", "Refusals", *COLUMNS],
        [row(setting, shots) for setting in SUCCESSES for shots in (1, 3, 10)],
    )


if __name__ == "__main__":
    main()
