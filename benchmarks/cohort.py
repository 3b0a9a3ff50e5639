"""The cohort's experiments and retrieval. A full run also redraws the plots in docs/images/.

The first run embeds the abstracts, which takes some minutes; later runs read the cache.
"""

import statistics
import time
from dataclasses import replace

import numpy as np

from benchmarks.cohort_plots import draw_all
from benchmarks.report import DATA, sizes, table
from scarc.cohort import Corpus, Search, read_documents
from scarc.cohort.comparison import compare, comparison_sheet
from scarc.cohort.embedding import unit
from scarc.cohort.retrieval import Query
from scarc.cohort.simulation.experiments import SEEDS, Experiments, paired_p
from scarc.cohort.simulation.layout import ablation_sheet, decay_sheet
from scarc.cohort.simulation.tables import TABLES
from scarc.cohort.simulation.trial import CAS, Setup


def scars_and_tokens(experiments: Experiments) -> None:
    rows = []
    for cas in (CAS, replace(CAS, strategy="none")):
        kept, removed = (
            [trial.tokens for trial in experiments.trials(Setup(scars=scars, cas=cas))]
            for scars in (True, False)
        )
        means = statistics.mean(kept), statistics.mean(removed)
        change, p = f"{means[1] / means[0] - 1:+.1%}", f"{paired_p(kept, removed):.4f}"
        rows.append(
            [cas.strategy, *(f"{n:,.0f}" for n in means), change, p, "+15.1%" * (cas == CAS)]
        )
    table(
        "Cohort: what removing Scars does to tokens (simulation)",
        "Mean tokens a run. The second row has no CAS, which leaves only the Scars' direct effect.",
        ["CAS", "With Scars", "Without", "Change", "p", "Paper"],
        rows,
    )


def query_milliseconds(corpus: Corpus, size: int) -> float:
    """A corpus past the real one's size repeats its vectors with noise."""
    random = np.random.default_rng(0)
    rows = np.arange(size) % len(corpus.documents)
    noise = random.standard_normal((size, corpus.vectors.shape[1]), dtype=np.float32)
    vectors = unit(corpus.vectors[rows] + 0.01 * noise)
    large = Corpus([corpus.documents[row] for row in rows.tolist()], vectors=vectors)
    seconds = []
    for goal, history in random.integers(size, size=(100, 2)):
        start = time.perf_counter()
        large.search(Query("", "", vectors[goal], vectors[history]), Search(k=10))
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def main() -> None:
    experiments = Experiments(sizes(SEEDS, SEEDS[:2]))
    start = time.perf_counter()
    ablation = experiments.ablate()
    ablation_seconds = time.perf_counter() - start
    for name in TABLES:
        table(*ablation_sheet(name, experiments.ablate(name)))
    scars_and_tokens(experiments)
    decay = experiments.evolve(sizes(5, 2))
    table(*decay_sheet(decay))
    if sizes(True, False):
        draw_all(experiments, ablation, decay)

    abstracts = read_documents(DATA / "corpora" / "abstracts.jsonl.gz")
    corpus = Corpus(abstracts[: sizes(len(abstracts), 500)])
    table(*comparison_sheet(compare(corpus, sizes(600, 50))))
    table(
        "Cohort: speed",
        "A query is the median of 100, top 10 by CNR, embedding aside. The larger corpus repeats "
        "the real abstracts' vectors with noise.",
        ["What", "Measured", "Target"],
        [
            [f"Table II, {len(experiments.seeds)} seeds", f"{ablation_seconds:.0f} s", "120 s"],
            ["A query, 10,000 documents", f"{query_milliseconds(corpus, 10_000):.2f} ms", "5 ms"],
            [
                "A query, 100,000 documents",
                f"{query_milliseconds(corpus, 100_000):.1f} ms",
                "50 ms",
            ],
        ],
    )


if __name__ == "__main__":
    main()
