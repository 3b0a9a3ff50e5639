"""The time and memory of `scarc compile` on large logs."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.policies.task import Args
from benchmarks.process import SCARC, measured, scratch_project
from benchmarks.report import corpus, sizes, table

# Calls, distinct failures, and whether their errors name a cause.
LOGS = sizes(
    [(1_000_000, 1000, True), (32_000, 16_000, True), (200_000, 100_000, False)],
    [(2_000, 20, True)],
)


def word(number: int) -> str:
    return "".join(
        "bdfgklmnprstvz"[int(digit)] + "aeiou"[at % 5] for at, digit in enumerate(f"{number:04}")
    )


def refusal(number: int) -> tuple[str, Args, str]:
    """Each is refused for a name of its own, and is otherwise like a success."""
    name = word(number)
    choices: list[tuple[str, Args, str]] = [
        ("Bash", {"command": f"cd r{number} && {name} | head"}, f"{name} is not allowed here"),
        (
            "sql",
            {"query": f"SELECT * FROM {name}", "request": number},
            f"permission denied for table {name}",
        ),
        ("write_file", {"path": f"{name}/f{number}.py"}, f"the folder {name} is read-only"),
        (
            "pay",
            {"amount": number % 900, "to": name, "order": f"o{number}"},
            f"payee {name} is forbidden",
        ),
    ]
    return choices[number % 4]


def log(calls: int, failures: int, *, is_explained: bool = True) -> Iterator[Args]:
    """Real commands, statements and paths, each made distinct, so that nothing can be cached."""
    rng = random.Random(0)
    shell, sql, paths = corpus("shell"), corpus("sql"), corpus("paths")
    for number in range(calls):
        record: Args = {"status": "ok", "run": f"r{number // 47}"}
        if number % (calls // failures) == 0:
            tool, args, error = refusal(number // (calls // failures))
            error = error if is_explained else f"{word(number % 9973)} went {word(number % 7)}"
            record |= {"status": "failure", "error": error}
        elif (kind := rng.randrange(4)) == 0:
            tool, args = "Bash", {"command": f"cd d{number} && {rng.choice(shell)}"}
        elif kind == 1:
            tool, args = "sql", {"query": rng.choice(sql), "request": number}
        elif kind == 2:
            tool, args = "write_file", {"path": f"d{number}/{rng.choice(paths)}"}
        else:
            payee = word(200_000 + rng.randrange(300))
            tool, args = "pay", {"amount": rng.randrange(900), "to": payee, "order": f"o{number}"}
        yield {"tool": tool, "args": args, **record}


def scale_row(calls: int, failures: int, is_explained: bool) -> list[object]:
    with scratch_project():
        with Path("log.jsonl").open("w", encoding="utf-8") as file:
            records = log(calls, failures, is_explained=is_explained)
            file.writelines(json.dumps(record) + "\n" for record in records)
        used = measured(SCARC, "compile", "log.jsonl")
        learned = Path("scars/learned.scar")
        rules = learned.read_text("utf-8").count("Constraint ") if learned.exists() else 0
    kind = "refusals" if is_explained else "unexplained"
    return [f"{calls:,}", f"{failures:,} {kind}", f"{rules:,}", used]


def main() -> None:
    table(
        "Compiling large logs",
        "`scarc compile` and its workers, on generated calls that all differ.",
        ["Calls", "Failures", "Rules", "Takes"],
        [scale_row(*one) for one in LOGS],
    )


if __name__ == "__main__":
    main()
