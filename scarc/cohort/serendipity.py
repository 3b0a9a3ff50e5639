"""Serendipity Yield (Eq. 12), by cosine distance in the embedder's full space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scarc.cohort.embedding import Vectors

NOVELTY = 0.35
SURPRISE = 0.40


class Serendipity(NamedTuple):
    """Of a discovery, which is useful by definition: the operator's `verify` accepted it."""

    novelty: float
    surprise: float

    @property
    def counts(self) -> bool:
        return self.novelty >= NOVELTY and self.surprise >= SURPRISE


def measure(discoveries: Vectors, task: Vectors, known: Vectors | None) -> list[Serendipity]:
    """Novelty is the distance to the nearest known document or earlier discovery."""
    measures = []
    for number, vector in enumerate(discoveries):
        nearest = np.max(discoveries[:number] @ vector, initial=0)
        if known is not None:
            nearest = max(nearest, np.max(known @ vector))
        measures.append(Serendipity(float(1 - nearest), float(1 - task @ vector)))
    return measures


def serendipity_yield(measures: Sequence[Serendipity], rounds: int) -> float:
    """In percent of the rounds."""
    return 100 * sum(found.counts for found in measures) / rounds if rounds else 0.0
