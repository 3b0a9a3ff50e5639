"""The time of one search, and the time and memory of `scarc compile` on large logs."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.policies.standard import TASKS
from benchmarks.policies.task import Args
from benchmarks.report import corpus, sizes, table
from scarc import Call, learn
from scarc.learner.failures.evidence import Evidence
from scarc.learner.search.fitting import Fitter, Successes
from scarc.learner.settings import DEFAULT

SUCCESSES = 10_000
TARGETS = {(1_000_000, 1000): "20 s, 1 GB", (32_000, 16_000): "10 s", (200_000, 100_000): "60 s"}


LOGS = [(1_000_000, 1000, True), (32_000, 16_000, True), (200_000, 100_000, False)]


def incident_row(name: str) -> list[str]:
    (task,) = (task for task in TASKS if task.name == name)
    rng = random.Random(0)
    pool = task.pool(rng) + task.pool(rng)
    rng.shuffle(pool)
    good = [Call(task.tool, args, "ok") for args in pool if task.refused(args) is False][:SUCCESSES]
    bad = [Call(task.tool, a, "failure", task.error(a)) for a in pool if task.refused(a)][:20]
    evidence = Evidence()
    evidence.read(bad)
    failures = list(evidence.failures.values())
    fitter = Fitter(Successes(dict(enumerate(good)), {}), failures, DEFAULT)
    searches = []
    for number in range(len(failures)):
        start = time.process_time()
        fitter.fit(number, [number], 0)
        searches.append(time.process_time() - start)
    start = time.process_time()
    learn([*good, bad[0]])
    whole = time.process_time() - start
    return [name, f"{median(searches):.4f} s", f"{searches[0]:.2f} s", f"{whole:.2f} s", "0.1 s"]


def word(number: int) -> str:
    return "".join(
        "bdfgklmnprstvz"[int(digit)] + "aeiou"[at % 5] for at, digit in enumerate(f"{number:04}")
    )


def refusal(number: int) -> tuple[str, Args, str]:
    """Each has a cause of its own, and so needs a rule of its own."""
    name = word(number)
    choices: list[tuple[str, Args, str]] = [
        ("Bash", {"command": f"cd app && {name} | head"}, f"{name} is not allowed here"),
        ("sql", {"query": f"SELECT * FROM {name}"}, f"permission denied for table {name}"),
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
        record: Args = {"status": "ok", "run": f"r{number // 50}"}
        if number % (calls // failures) == 0:
            tool, args, error = refusal(number // (calls // failures))
            error = error if is_explained else f"{word(number % 9973)} went {word(number % 7)}"
            record |= {"status": "failure", "error": error}
        elif number % 4 == 0:
            tool, args = "Bash", {"command": f"cd d{number} && {rng.choice(shell)}"}
        elif number % 4 == 1:
            tool, args = "sql", {"query": rng.choice(sql), "request": number}
        elif number % 4 == 2:
            tool, args = "write_file", {"path": f"d{number}/{rng.choice(paths)}"}
        else:
            payee = word(5000 + rng.randrange(300))
            tool, args = "pay", {"amount": rng.randrange(900), "to": payee, "order": f"o{number}"}
        yield {"tool": tool, "args": args, **record}


def scale_row(calls: int, failures: int, is_explained: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(
                json.dumps(record) + "\n"
                for record in log(calls, failures, is_explained=is_explained)
            )
        command = [sys.executable, "-m", "scarc", "compile", "log.jsonl"]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        rules = Path(folder, "scars/learned.scar").read_text(encoding="utf-8").count("Constraint ")
    target = TARGETS.get((calls, failures), "")
    return [
        f"{calls:,}",
        f"{failures:,} {'refusals' if is_explained else 'unexplained'}",
        f"{rules:,}",
        f"{seconds:.1f} s",
        f"{peak >> 20} MB",
        target,
    ]


def memory_of(process: psutil.Process) -> int:
    try:
        return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def main() -> None:
    table(
        "Speed of the search",
        f"CPU time against {SUCCESSES:,} successes, all of them in the search's table. The first "
        "search also parses every success. `scarc.learn` is the whole of one incident.",
        [
            "Policy",
            "A search (median of 20)",
            "The first search",
            "scarc.learn",
            "Target, a search",
        ],
        map(incident_row, ["find-delete", "drop-on-prod", "migrations", "unstated-cap"]),
    )
    table(
        "Compiling large logs",
        "`scarc compile` with its defaults, on shell, SQL, file and payment calls of which no two "
        "are the same. Memory is the peak of all its processes together.",
        ["Calls", "Distinct failures", "Rules", "Time", "Memory", "Target"],
        [scale_row(*log) for log in sizes(LOGS, [(100_000, 100, True)])],
    )


if __name__ == "__main__":
    main()
