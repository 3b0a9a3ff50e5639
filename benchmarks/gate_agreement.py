"""The gate against the plain model, and the views against independent readings."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.report import corpus, sizes, table
from tests.gate.differential import compare, compare_with_pasts
from tests.rules.views.checks import misread_scripts, sql_disagreements, unreadable_lines

LIBRARIES = sizes(20_000, 2_000)
CALLS = 5
HISTORY_RULES = sizes(10_000, 200)
PASTS = 10
SCRIPTS = sizes(20_000, 2_000)


def differs(comparison: Callable[[int, int], int], calls: int, seed: int) -> bool:
    try:
        comparison(seed, calls)
    except AssertionError:
        return True
    return False


def main() -> None:
    with ProcessPoolExecutor() as workers:
        differing = sum(
            workers.map(partial(differs, compare, CALLS), range(LIBRARIES), chunksize=1_000)
        )
        with_pasts = partial(differs, compare_with_pasts, PASTS)
        differing_pasts = sum(workers.map(with_pasts, range(HISTORY_RULES), chunksize=100))
    lines = corpus("shell")
    scripts, misread = misread_scripts(lines, SCRIPTS)
    rows = [
        (f"Random libraries, {CALLS} calls each: gate and plain model", LIBRARIES, differing),
        (
            f"Random rules that see the run, {PASTS} pasts each",
            HISTORY_RULES * PASTS,
            differing_pasts,
        ),
        (
            "Real command lines that are unreadable (target: 0.15%)",
            len(lines),
            len(unreadable_lines(lines)),
        ),
        ("Scripts of four real lines: commands and shfmt's parser", scripts, len(misread)),
        *(
            (f"Real SQL: `.{field}` and PostgreSQL's own parser", judged, len(texts))
            for field, (judged, texts) in sql_disagreements(corpus("sql")).items()
        ),
    ]
    table(
        "Agreement",
        "Random rules cover the whole language. Commands and SQL are from the real corpora.",
        ["Comparison", "Cases", "Differences"],
        [(name, f"{cases:,}", f"{wrong:,}") for name, cases, wrong in rows],
    )


if __name__ == "__main__":
    main()
