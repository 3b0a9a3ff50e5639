"""The gate against the plain model, and the views against independent readings."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.report import corpus, sizes, table
from tests.gate.differential import compare, compare_with_pasts
from tests.rules.views.checks import misread_scripts, sql_disagreements, unreadable_lines

LIBRARIES = sizes(5_000, 200, full=200_000)
CALLS = 5
HISTORY_RULES = sizes(1_000, 50, full=10_000)
PASTS = 10
SCRIPTS = sizes(5_000, 500, full=20_000)


def differs(comparison: Callable[[int, int], int], calls: int, seed: int) -> bool:
    try:
        comparison(seed, calls)
    except AssertionError:
        return True
    return False


def main() -> None:
    with ProcessPoolExecutor() as workers:
        differing = sum(
            workers.map(partial(differs, compare, CALLS), range(LIBRARIES), chunksize=100)
        )
        with_pasts = partial(differs, compare_with_pasts, PASTS)
        differing_pasts = sum(workers.map(with_pasts, range(HISTORY_RULES), chunksize=100))
    lines = corpus("shell")
    scripts, misread = misread_scripts(lines, SCRIPTS)
    rows = [
        ("Real command lines: unreadable", len(lines), len(unreadable_lines(lines))),
        ("Scripts of real lines: shfmt's parser", scripts, len(misread)),
        *(
            (f"Real SQL's `.{field}`: PostgreSQL's parser", judged, len(texts))
            for field, (judged, texts) in sql_disagreements(corpus("sql")).items()
        ),
        (f"Random libraries, {CALLS} calls each", LIBRARIES, differing),
        (f"Random rules, {PASTS} pasts each", HISTORY_RULES, differing_pasts),
    ]
    table(
        "Does the gate read calls rightly?",
        "Real text is compared with another parser's reading. Random rules are compared with the "
        "plain model, a separate and simple implementation of the language.",
        ["Comparison", "Cases", "Differences"],
        [(name, f"{cases:,}", f"{wrong:,}") for name, cases, wrong in rows],
    )


if __name__ == "__main__":
    main()
