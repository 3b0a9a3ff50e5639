"""CNR against dense retrieval, BM25 and MMR, on any corpus whose documents name their field.

A query's goal is one document's title, and its history is a dialogue stuck in another field: the
documents of that field which come nearest to the goal. Those documents are never results.
"""

import random
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scarc import InputError
from scarc.cohort.embedding import cosines, unit
from scarc.cohort.retrieval import Corpus, Query, Search
from scarc.cohort.sheet import Sheet

K = 10
# The paper's relevance (VII-F): near the goal, and far from the history.
NEAR_GOAL, FAR_FROM_HISTORY = 0.5, 0.3
_HISTORY = 5
_LEAST_IN_A_FIELD = 2 * K

# Each method, with the recall that the paper reports for it.
METHODS: dict[str, tuple[Search, float | None]] = {
    "CNR": (Search("cnr", K), 0.894),
    "dense, by goal": (Search("dense", K), None),
    "MMR, by goal": (Search("mmr", K), None),
    "BM25, by goal": (Search("bm25", K), None),
    "dense, by history": (Search("dense", K, by="history"), 0.241),
    "BM25, by history": (Search("bm25", K, by="history"), 0.123),
}


class _Case(NamedTuple):
    query: Query
    skip: set[str]
    goal_field: str
    history_field: str
    relevant: set[str]


def compare(corpus: Corpus, queries: int = 300, seed: int = 0) -> list[dict[str, Any]]:
    """A row for each method.

    `recall` is by the paper's definition, over the `recall_queries` that have a relevant document.
    `field_precision` is the share of results from the goal's field, which no method can see.
    """
    cases = list(_cases(corpus, queries, random.Random(seed)))
    return [
        {"method": name} | _score(corpus, cases, search) | {"paper": {"recall": reported}}
        for name, (search, reported) in METHODS.items()
    ]


def comparison_sheet(results: list[dict[str, Any]]) -> Sheet:
    def shares(row: dict[str, Any]) -> list[str]:
        values = row["recall"], row["paper"]["recall"], row["field_precision"], row["history_field"]
        return ["" if value is None else f"{value:.1%}" for value in values]

    return Sheet(
        "Cohort: retrieval",
        f"The top {K} for {results[0]['queries']} queries, each a title as the goal and another "
        f"field's abstracts as the history. Recall ({results[0]['recall_queries']} queries have a "
        "relevant document) is the paper's, defined by the similarities that CNR maximises; the "
        "field shares come from labels that no method sees.",
        ["Method", "Recall", "Paper's recall", "In the goal's field", "In the history's", "ms"],
        [[row["method"], *shares(row), f"{row['milliseconds']:.2f}"] for row in results],
    )


def broad_field(label: str) -> str:
    """`cs.LG` and `cs.CL` are one field, since authors choose loosely between such labels."""
    return label.partition(".")[0]


def _cases(corpus: Corpus, count: int, dice: random.Random) -> Iterator[_Case]:
    members: dict[str, list[int]] = {}
    for row, document in enumerate(corpus.documents):
        if document.field and document.title:
            members.setdefault(broad_field(document.field), []).append(row)
    fields = sorted(name for name, rows in members.items() if len(rows) >= _LEAST_IN_A_FIELD)
    if len(fields) < 2:
        raise InputError(
            f'this needs two fields of {_LEAST_IN_A_FIELD} documents with "title" and "field"'
        )
    for _ in range(count):
        goal_field, history_field = dice.sample(fields, 2)
        source = corpus.documents[dice.choice(members[goal_field])]
        goal = corpus.embedder.embed([source.title])[0]
        to_goal = cosines(corpus.vectors, goal)
        stuck = np.array(members[history_field])
        stuck = stuck[np.argsort(-to_goal[stuck])[:_HISTORY]]
        history = unit(corpus.vectors[stuck].sum(axis=0))
        said = [corpus.documents[row] for row in stuck]
        skip = {document.id for document in (source, *said)}
        fits = (to_goal > NEAR_GOAL) & (cosines(corpus.vectors, history) < FAR_FROM_HISTORY)
        relevant = {corpus.documents[row].id for row in np.flatnonzero(fits).tolist()} - skip
        query = Query(source.title, "\n".join(d.content for d in said), goal, history)
        yield _Case(query, skip, goal_field, history_field, relevant)


def _score(corpus: Corpus, cases: list[_Case], search: Search) -> dict[str, Any]:
    recalls: list[float] = []
    precisions: list[float] = []
    echoes: list[float] = []
    seconds: list[float] = []
    for case in cases:
        start = time.perf_counter()
        hits = corpus.search(case.query, search, case.skip)
        seconds.append(time.perf_counter() - start)
        fields = [broad_field(hit.document.field) for hit in hits]
        precisions.append(fields.count(case.goal_field) / K)
        echoes.append(fields.count(case.history_field) / K)
        if case.relevant:
            found = sum(hit.document.id in case.relevant for hit in hits)
            recalls.append(found / min(K, len(case.relevant)))
    return {
        "recall": float(np.mean(recalls)) if recalls else None,
        "recall_queries": len(recalls),
        "field_precision": float(np.mean(precisions)),
        "history_field": float(np.mean(echoes)),
        "queries": len(cases),
        "milliseconds": 1000 * float(np.median(seconds)),
    }
