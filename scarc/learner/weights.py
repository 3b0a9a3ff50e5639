"""The weights of the score, in bits for a rule. `benchmarks/learning_fit.py` fits the table."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

Features: TypeAlias = tuple[tuple[str, float], ...]  # names in the table, each with how much of it

TABLE = Path(__file__).with_name("weights.tsv")


def read_table() -> list[dict[str, str]]:
    with TABLE.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


WEIGHTS: Mapping[str, float] = {row["name"]: float(row["fitted"]) for row in read_table()}


def bits_of(features: Iterable[tuple[str, float]]) -> float:
    return sum(WEIGHTS[name] * amount for name, amount in features)


def once(*names: str) -> Features:
    """Each name that is not empty, counted once."""
    return tuple((name, 1.0) for name in names if name)
