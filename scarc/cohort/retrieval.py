"""Contrastive Novelty Retrieval, and the three methods that it is compared with."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scarc import InputError
from scarc.cohort.documents import Document
from scarc.cohort.embedding import Embedder, MiniLM, Vectors, cosines, embed_cached, unit

Method: TypeAlias = Literal["cnr", "dense", "bm25", "mmr"]

RELEVANCE = 0.7
_MMR_CANDIDATES = 100


class Query(NamedTuple):
    """A goal and the dialogue so far, as text and as unit vectors. No dialogue is a zero vector."""

    goal: str
    history: str
    goal_vector: Vectors
    history_vector: Vectors


class Hit(NamedTuple):
    document: Document
    score: float


class Search(NamedTuple):
    """How to retrieve. `relevance` is the λ of CNR and MMR.

    CNR weighs the goal against the history. The others match one of the two, named by `by`.
    """

    method: Method = "cnr"
    k: int = 3
    relevance: float = RELEVANCE
    by: Literal["goal", "history"] = "goal"


class Corpus:
    """Documents with their vectors, which are cached on disk unless `vectors` gives them."""

    def __init__(
        self,
        documents: Sequence[Document],
        embedder: Embedder | None = None,
        *,
        vectors: Vectors | None = None,
        progress: Callable[[str], object] | None = None,
    ) -> None:
        if not documents:
            raise InputError("a corpus needs at least one document")
        self.documents = documents
        self.embedder = embedder or MiniLM()
        if vectors is None:
            vectors = embed_cached(self.embedder, [d.content for d in documents], progress)
        self.vectors = vectors

    def query(self, goal: str, history: Sequence[str] = ()) -> Query:
        """The history's vector is its messages' mean: an embedder would cut off a long text."""
        vectors = self.embedder.embed([goal, *history])
        return Query(goal, "\n".join(history), vectors[0], unit(vectors[1:].sum(axis=0)))

    def search(self, query: Query, how: Search, skip: Collection[str] = ()) -> list[Hit]:
        """The best `how.k` documents, best first, but for those whose ids are in `skip`."""
        scores = self._scores(query, how)
        wanted = how.k + len(skip)
        if how.method == "mmr":
            rows = self._diverse(_best(scores, max(wanted, _MMR_CANDIDATES)), scores, wanted, how)
        else:
            rows = list(_best(scores, wanted))
        hits = (Hit(self.documents[row], float(scores[row])) for row in rows)
        return [hit for hit in hits if hit.document.id not in skip][: how.k]

    def _scores(self, query: Query, how: Search) -> Vectors:
        if how.method == "cnr":
            # Eq. 5 is linear in the document, so one pass gives both of its similarities.
            pull = how.relevance * query.goal_vector - (1 - how.relevance) * query.history_vector
            return cosines(self.vectors, pull)
        by_history = how.by == "history" and bool(query.history)
        if how.method == "bm25":
            text = query.history if by_history else query.goal
            words = self._keywords.get_tokens_ids(_words([text])[0])
            return np.asarray(self._keywords.get_scores_from_ids(words))
        return cosines(self.vectors, query.history_vector if by_history else query.goal_vector)

    def _diverse(self, rows: NDArray[np.intp], scores: Vectors, k: int, how: Search) -> list[int]:
        """Eq. 6: each pick is marked down by its likeness to the nearest earlier pick."""
        vectors, merit = self.vectors[rows], how.relevance * scores[rows]
        likeness = np.zeros(len(rows), dtype=np.float32)
        picked: list[int] = []
        for _ in range(min(k, len(rows))):
            pick = int(np.argmax(merit - (1 - how.relevance) * likeness))
            merit[pick] = -np.inf
            to_pick = vectors @ vectors[pick]
            likeness = np.maximum(likeness, to_pick) if picked else to_pick
            picked.append(int(rows[pick]))
        return picked

    @cached_property
    def _keywords(self) -> Any:
        import bm25s

        index = bm25s.BM25()
        index.index(_words([d.content for d in self.documents]), show_progress=False)
        return index


def _words(texts: list[str]) -> Any:
    import bm25s

    return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)


def _best(scores: Vectors, k: int) -> NDArray[np.intp]:
    rows = np.argpartition(-scores, min(k, len(scores)) - 1)[:k]
    return rows[np.lexsort((rows, -scores[rows]))]
