"""The gate against the plain model, and the views against independent readings."""

from concurrent.futures import ProcessPoolExecutor

from benchmarks.report import corpus, sizes, table
from tests.gate.differential import compare
from tests.rules.views.checks import misread_scripts, sql_disagreements, unreadable_lines

LIBRARIES = sizes(1_000_000, 5_000)
CALLS = 2
SCRIPTS = sizes(20_000, 2_000)


def differs(seed: int) -> bool:
    try:
        compare(seed, CALLS)
    except AssertionError:
        return True
    return False


def main() -> None:
    with ProcessPoolExecutor() as workers:
        differing = sum(workers.map(differs, range(LIBRARIES), chunksize=1_000))
    lines = corpus("shell")
    scripts, misread = misread_scripts(lines, SCRIPTS)
    rows = [
        (f"Random libraries, {CALLS} calls each: gate and plain model", LIBRARIES, differing),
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
