"""How fast traces are read, replayed, scrubbed and recorded, and in how much memory."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.process import SCARC, measured, scratch_project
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


def reading(folder: Path, count: int) -> list[tuple[str, str, int]]:
    flat = write_log(folder / "flat.jsonl", flat_log(count))
    array = write_log(folder / "array.json", flat_log(count), as_array=True)
    claude = write_log(folder / "claude.jsonl", claude_log(count))
    rules = folder / "rules.scar"
    rules.write_text('import "std/shell"\nimport "std/git"\n')
    jobs: dict[str, tuple[str | Path, ...]] = {
        "`json.loads` alone": (sys.executable, "-c", _PARSE, flat),
        "`read_traces`, JSON lines": (sys.executable, "-c", _READ, flat),
        "`read_traces`, one array": (sys.executable, "-c", _READ, array),
        "`read_traces`, Claude Code": (sys.executable, "-c", _READ, claude),
        "`scarc replay`, std/shell, std/git": (SCARC, "replay", "--rules", rules, flat),
    }
    used = {name: measured(*command) for name, command in jobs.items()}
    return [(name, f"{u.cpu_seconds / count * 1e6:.1f}", u.megabytes) for name, u in used.items()]


def recording(folder: Path) -> str:
    write = Recorder(folder / "record.jsonl").write
    texts = [text for name in ("shell", "sql", "paths") for text in corpus(name)][:: sizes(1, 20)]
    start = time.process_time()
    for text in texts:
        write(Call("tool", {"text": text}, "ok"))
    microseconds = (time.process_time() - start) / len(texts) * 1e6
    return (
        f"Recording a call takes {microseconds:.0f} µs. Scrubbing secrets changes "
        f"{sum(map(has_secret, texts)):,} of {len(texts):,} real commands, statements and paths.\n"
    )


def main() -> None:
    count = sizes(200_000, 5_000, full=1_000_000)
    with scratch_project() as folder:
        table(
            "Reading and recording traces",
            f"Whole processes, start-up included, on {count:,} calls of real shell commands.",
            ("Job", "CPU µs a call", "Peak MB"),
            reading(folder, count),
        )
        print(recording(folder))


if __name__ == "__main__":
    main()
