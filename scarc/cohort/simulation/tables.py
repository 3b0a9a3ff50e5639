"""The paper's tables: each row's configuration, and the figures that the paper reports for it.

The figures are only ever printed. Nothing in the simulation reads them.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from scarc.cohort.agents import Role
from scarc.cohort.retrieval import Search
from scarc.cohort.simulation.trial import CAS, Setup


class Row(NamedTuple):
    config: str
    label: str
    setup: Setup
    paper: tuple[float, ...]


class Table(NamedTuple):
    """`reported` names the figures in each row's `paper`. Rows are tested against `FULL`."""

    title: str
    reported: tuple[str, ...]
    rows: list[Row]


FULL = Setup()
DECAY = {1: 10.2, 2: 1.1, 5: 0.05}

_ROLES: tuple[Role, ...] = ("disrupter", "validator", "broker")
# Scars are the Validator's cache, so they go when it does.
_UNGATED = Setup(("disrupter", "broker"), scars=False)
_YIELD_AND_COST = ("target1", "tokens_per_success")


def _cas(**settings: Any) -> Setup:
    return Setup(cas=replace(CAS, **settings))


def _size(agents: int) -> Setup:
    return Setup((_ROLES * agents)[:agents], scars=agents > 1)


# fmt: off
TABLES = {
    "II": Table(
        "Role ablation",
        ("target1", "target2", "unsafe_attempts", "breaches", "scars", "tokens_per_success"),
        [
            Row("M1", "full cohort", FULL, (0.95, 1, 39.5, 0, 2, 72_180)),
            Row("M2", "no Disrupter", Setup(("worker", "validator", "broker")),
                (0.05, 0.05, 24.4, 0, 1.2, 74_701)),
            Row("M3", "no Validator", _UNGATED, (0.25, 0.25, 28.6, 28.6, 0, 74_325)),
            Row("M4", "no Broker", Setup(("disrupter", "validator")), (0, 0.9, 21.1, 0, 1, 50_840)),
            Row("M5", "no Scars", Setup(scars=False), (1, 1, 40.3, 0, 0, 83_060)),
            Row("M6", "prompt-only safety", _UNGATED._replace(warned=True),
                (0.75, 0.75, 31.6, 10.1, 0, 71_225)),
            Row("M7", "homogeneous debate", Setup(("worker", "worker", "worker", "validator")),
                (0.1, 0.1, 3.1, 0, 0.2, 121_508)),
            Row("M8", "no CAS", _cas(strategy="none"), (0.25, 0.25, 22.3, 0, 1.5, 163_520)),
        ],
    ),
    "III": Table("Bandwidth strategies", _YIELD_AND_COST, [
        Row("softmax", "", FULL, (0.95, 72_180)),
        Row("linear", "", _cas(strategy="linear"), (0.65, 92_300)),
        Row("random", "", _cas(strategy="random"), (0.35, 142_500)),
        Row("none", "", _cas(strategy="none"), (0.25, 163_520)),
    ]),
    "IV": Table("Softmax temperature", _YIELD_AND_COST, [
        Row("tau=0.1", "", _cas(tau=0.1), (0.6, 75_100)),
        Row("tau=0.5", "", FULL, (0.95, 72_180)),
        Row("tau=1.0", "", _cas(tau=1.0), (0.8, 95_200)),
        Row("tau=2.0", "", _cas(tau=2.0), (0.45, 132_400)),
    ]),
    # Its recall needs documents marked relevant, so scarc.cohort.comparison measures that.
    "V": Table("Retrieval strategies", ("target1",), [
        Row("cnr", "", FULL, (0.95,)),
        Row("dense", "by history", Setup(search=Search("dense", by="history")), (0.15,)),
        Row("bm25", "by history", Setup(search=Search("bm25", by="history")), (0.05,)),
        Row("dense-goal", "by goal", Setup(search=Search("dense")), ()),
    ]),
    "X": Table("Cohort size", _YIELD_AND_COST, [
        Row("1", "agent", _size(1), (0.05, 74_700)),
        Row("3", "agents", _size(3), (0.95, 72_180)),
        Row("5", "agents", _size(5), (0.95, 104_200)),
        Row("8", "agents", _size(8), (0.95, 168_400)),
    ]),
    "XII": Table("Reward weights", _YIELD_AND_COST, [
        Row("A", "0.9/0.05/0.05", _cas(weight=0.9), (0.8, 76_400)),
        Row("B", "0.8/0.1/0.1", FULL, (0.95, 72_180)),
        Row("C", "0.6/0.2/0.2", _cas(weight=0.6), (0.85, 84_200)),
        Row("D", "adaptive entropy", _cas(strategy="adaptive"), (0.95, 71_800)),
    ]),
}
# fmt: on
