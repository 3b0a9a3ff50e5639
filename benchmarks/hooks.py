"""A hook's time beside the gate's own, and what the starter rules stop in real work."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.process import SCARC, measured, scratch_project
from benchmarks.report import DATA, corpus, sizes, table
from scarc import Call, Gate
from scarc.project.init import STARTER_RULES
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.traces.read import read_traces

TIMED = sizes(30, 4)
EARLIER = sizes(10_000, 100)
EXTRA_RULES = sizes(10_000, 100)
RUN_RULES = """
Constraint read_first {
    block (Edit, not (earlier(Read)[path(.args.file_path) == path(file_path)] exists))
}
Constraint hourly_cap {
    block (refund, amount + sum(earlier(refund)[.time > now() - 1h].args.amount) > 1000000)
}
Constraint no_third_try { block (Bash, len(failed(Bash)[.same == true]) >= 2) }
"""


def extra_rules(count: int) -> str:
    """All on the shell tool, which is the worst case for a cache of one tool's rules."""
    conditions = (
        '@sh.program == "tool{0}" and @sh.flags[*] == "--wipe"',
        'command contains "secret-{0}"',
        'command matches "deploy +prod{0}$"',
    )
    rules = (
        f"Constraint r{n} {{ block (Bash, {conditions[n % 3].format(n)}) }}" for n in range(count)
    )
    return "\n".join(["let @sh = shell(command)", *rules])


@cache
def successes(log: str) -> list[Call]:
    return [call for call in read_traces([DATA / "traces" / log]) if call.status == "ok"]


def earlier_calls() -> list[Call]:
    """Of each tool that `RUN_RULES` look back on."""
    kinds = cycle(
        [("Read", "file_path", "ok"), ("refund", "note", "ok"), ("Bash", "command", "failure")]
    )
    return [
        Call(tool, {key: f"/app/{n}", "amount": 1}, status, id=str(n))
        for n, (tool, key, status) in enumerate(islice(kinds, EARLIER))
    ]


def hook_seconds(event: str, number: int, command: str) -> float:
    fields = {
        "hook_event_name": event,
        "session_id": "session",
        "tool_use_id": f"call {number}",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    hook = SCARC, "hook", "claude", "--history", Path("runs.db").resolve()
    return measured(*hook, given=json.dumps(fields)).seconds


def gate_seconds(gate: Gate, command: str) -> float:
    start = time.perf_counter()
    gate.check("Bash", {"command": command}, run="session")
    return time.perf_counter() - start


def time_row(label: str, rules: str, earlier: Sequence[Call] = ()) -> list[str]:
    """Hook and gate judge the same commands, each once. Other commands warm the gate first."""
    real = {str(call.args["command"]) for call in successes("coding") if call.tool == "Bash"}
    commands = Random(0).sample(sorted(real), TIMED * 20)
    timed = commands[:TIMED]
    with scratch_project():
        Path("scars").mkdir()
        Path("scars", "extra.scar").write_text(rules)
        measured(SCARC, "init")
        gate = Gate.load("scars.bundle", history="runs.db")
        gate.recall("session", earlier)
        warm = [gate_seconds(gate, command) for command in reversed(commands)][-TIMED:]
        pairs = [
            [hook_seconds(event, *numbered) for event in ("PreToolUse", "PostToolUse")]
            for numbered in enumerate(timed)
        ]
    hooks = [*map(median, zip(*pairs, strict=True)), pairs[0][0]]
    return [label, f"{median(warm) * 1e6:,.0f} µs", *(f"{one * 1e3:,.0f} ms" for one in hooks)]


def block_rows() -> Iterator[list[str]]:
    gate = Gate.from_source(STARTER_RULES)
    groups = {f"Successes, {log} logs": successes(log) for log in ("coding", "bash")}
    groups["Shell corpus"] = [Call("Bash", {"command": text}, "ok") for text in corpus("shell")]
    for name, every in groups.items():
        calls = every[:: sizes(1, 20)]
        stopped = [c for c in calls if gate.check(c.tool, c.args, EXAMPLE_CONTEXT).blocked]
        yield [name, f"{len(calls):,}", f"{len(stopped):,}"]


def main() -> None:
    table(
        "What the starter rules stop",
        "The rules were written against these inputs, so expect more stops on new work. The shell "
        "corpus includes manuals' examples of destructive commands.",
        ["Input", "Calls", "Stopped"],
        block_rows(),
    )
    bare = median(measured(sys.executable, "-c", "import json").seconds for _ in range(TIMED))
    table(
        "What a call costs",
        f"Medians over {TIMED} real commands. A warm gate is already loaded in your process. "
        "`scarc hook claude` starts a process before each call and another after it; Python "
        f"alone starts in {bare * 1e3:.0f} ms. The first hook also verifies the rules.",
        ["Rules", "Warm gate", "Hook before", "Hook after", "First hook"],
        [
            time_row("Starter", ""),
            time_row(f"With {EXTRA_RULES:,} more", extra_rules(EXTRA_RULES)),
            time_row(f"With rules on {EARLIER:,} earlier calls", RUN_RULES, earlier_calls()),
        ],
    )


if __name__ == "__main__":
    main()
