"""How fast traces are read, replayed, scrubbed and recorded, and in how much memory."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import corpus, sizes, table
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.secrets.scrub import has_secret
from scarc.traces.recorder import Recorder

_READ = "import sys, scarc.traces.read as r; sum(1 for _ in r.read_traces(sys.argv[1]))"
_PARSE = "import sys, json; sum(1 for line in open(sys.argv[1], 'rb') if json.loads(line))"


def commands(count: int) -> Iterator[tuple[int, str]]:
    shell = corpus("shell")
    return ((number, shell[number % len(shell)]) for number in range(count))


def flat_log(count: int) -> Iterator[Json]:
    for number, command in commands(count):
        result = {"status": "ok"} if number % 20 else {"status": "failure", "error": "Exit code 1"}
        yield {"tool": "Bash", "args": {"command": command}, **result, "run": f"r{number // 50}"}


def claude_log(count: int) -> Iterator[Json]:
    for number, command in commands(count):
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"cmd": command}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": command * 20}
        for role, block in (("assistant", use), ("user", result)):
            yield {"type": role, "sessionId": "s", "message": {"role": role, "content": [block]}}


def write_log(path: Path, records: Iterator[Json], as_array: bool = False) -> Path:
    with path.open("w") as stream:
        stream.write("[" * as_array + json.dumps(next(records)))
        stream.writelines(("," if as_array else "\n") + json.dumps(record) for record in records)
        stream.write("]" * as_array + "\n")
    return path


def measured(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds and peak MB of a Python process."""
    # A child's peak starts at its parent's size, so a small process stands between the two.
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, "
        "stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", starter, sys.executable, *map(str, arguments)]
    seconds, megabytes = map(float, subprocess.check_output(command).split())
    return seconds, megabytes


def reading(folder: Path, count: int) -> None:
    flat = write_log(folder / "flat.jsonl", flat_log(count))
    small = write_log(folder / "small.jsonl", flat_log(count // 10))
    array = write_log(folder / "array.json", flat_log(count), as_array=True)
    claude = write_log(folder / "claude.jsonl", claude_log(count // 10))
    rules = folder / "rules.scar"
    rules.write_text('import "std/shell"\nimport "std/git"\n')
    replay = ("-m", "scarc", "replay", "--rules", rules)
    jobs: list[tuple[str, int, tuple[str | Path, ...], str]] = [
        ("`read_traces`, flat lines", count // 10, ("-c", _READ, small), ""),
        ("`read_traces`, flat lines", count, ("-c", _READ, flat), "5 µs, 100 MB"),
        ("`json.loads` alone on those lines", count, ("-c", _PARSE, flat), ""),
        ("`read_traces`, one array on one line", count, ("-c", _READ, array), "100 MB"),
        ("`read_traces`, Claude Code", count // 10, ("-c", _READ, claude), "100 MB"),
        ("`scarc traces`", count, ("-m", "scarc", "traces", flat), ""),
        ("`scarc stats`", count, ("-m", "scarc", "stats", "--rules", rules, flat), ""),
        ("`scarc tools`", count, ("-m", "scarc", "tools", flat), ""),
        ("`scarc replay`, std/shell and std/git", count // 10, (*replay, small), ""),
        ("the same with `--html`", count // 10, (*replay, small, "--html", folder / "r.html"), ""),
    ]
    rows = []
    for name, calls, arguments, target in jobs:
        seconds, peak = measured(*arguments)
        per_call = f"{seconds / calls * 1e6:.1f}"
        rows.append((name, f"{calls:,}", f"{seconds:.2f}", per_call, f"{peak:.0f}", target))
    table(
        "Reading traces",
        "Logs of real shell commands, one in 20 failing. CPU time and peak memory of a whole "
        "process, start-up included.",
        ("Job", "Calls", "Seconds", "µs a call", "Peak MB", "Target"),
        rows,
    )


def microseconds(action: Callable[[str], object], texts: list[str]) -> str:
    start = time.process_time()
    for text in texts:
        action(text)
    return f"{(time.process_time() - start) / len(texts) * 1e6:.1f}"


def recording(folder: Path) -> None:
    write = Recorder(folder / "record.jsonl").write
    rows = []
    for name in ("shell", "sql", "paths"):
        texts = corpus(name)[: sizes(None, 3000)]
        changed = f"{sum(map(has_secret, texts)):,} of {len(texts):,}"
        recorded = microseconds(lambda text: write(Call("tool", {"text": text}, "ok")), texts)
        rows.append((name, changed, microseconds(has_secret, texts), recorded, "100"))
    flights = [{"number": f"HAT{number}", "date": "2024-05-20"} for number in range(9)]
    booking = Call("book", {"user": "u1", "flights": flights}, "ok")
    nested = microseconds(lambda _: write(booking), [""] * 3000)
    rows.append(("one call with nine nested objects", "", "", nested, "100"))
    table(
        "Recording",
        "Each text of a corpus as one call, scrubbed and appended to a file under a lock. The "
        "corpora hold examples such as `--password password`, which count as changed.",
        ("Corpus", "Changed by scrubbing", "µs to scan", "µs to record", "Target, µs"),
        rows,
    )


def main() -> None:
    with TemporaryDirectory() as folder:
        reading(Path(folder), sizes(1_000_000, 100_000))
        recording(Path(folder))


if __name__ == "__main__":
    main()
