"""The simulation's corpus: made-up papers, each about a place on the plane."""

import random
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from scarc.cohort.documents import Document
from scarc.cohort.embedding import Vectors, unit
from scarc.cohort.retrieval import Corpus
from scarc.cohort.simulation.world import TARGETS, written

# A field's centre and its words. One is at the start, two are at targets, three lead nowhere.
FIELDS = {
    "semiconductors": (
        0j,
        "semiconductor silicon doping wafer bandgap junction carrier transistor",
    ),
    "thermoelectrics": (
        TARGETS["target2"],
        "thermoelectric monolayer seebeck phonon lattice heat telluride conductivity",
    ),
    "quantum biology": (
        TARGETS["target1"],
        "quantum synthesis enzyme exciton coherence pigment membrane tunnelling",
    ),
    "batteries": (20 + 15j, "battery electrolyte anode cathode lithium charge ion capacity"),
    "polymers": (-18 - 18j, "polymer chain monomer elastic gel resin fibre crosslink"),
    "catalysis": (25j, "catalyst surface adsorption platinum reaction oxide yield zeolite"),
}
_COMMON = "material energy transport structure model measurement sample effect".split()
_WORDS = [*_COMMON, *(word for _, words in FIELDS.values() for word in words.split())]
_COLUMNS = {word: column for column, word in enumerate(_WORDS)}
_PAPERS_IN_A_FIELD = 100
_SCATTER = 2.0

# Two words of every field: the task favours none of them.
TASK = "Find a new material for energy transport. Of interest: " + ", ".join(
    " ".join(words.split()[:2]) for _, words in FIELDS.values()
)


def field_at(place: complex) -> str:
    return min(FIELDS, key=lambda name: abs(FIELDS[name][0] - place))


def jargon(field: str, count: int, dice: random.Random) -> str:
    """Half a field's own words, and half those that all fields use."""
    return " ".join(dice.choices(FIELDS[field][1].split() + _COMMON, k=count))


class WordCounts:
    """An embedder with a dimension for each word of the fields: it needs no model."""

    name = "word counts"

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit(np.array([self._counts(text) for text in texts]))

    def _counts(self, text: str) -> list[int]:
        counts = [0] * len(_COLUMNS)
        for word in re.findall("[a-z]+", text):
            if word in _COLUMNS:
                counts[_COLUMNS[word]] += 1
        return counts


@cache
def literature(seed: int) -> Corpus:
    dice = random.Random(seed)
    papers: list[Document] = []
    for field, (centre, _) in FIELDS.items():
        for _ in range(_PAPERS_IN_A_FIELD):
            place = centre + complex(dice.gauss(0, _SCATTER), dice.gauss(0, _SCATTER))
            text = f"{jargon(field, 12, dice)} near {written(place)}"
            papers.append(Document(str(len(papers)), "", text, field))
    embedder = WordCounts()
    return Corpus(papers, embedder, vectors=embedder.embed([paper.content for paper in papers]))
