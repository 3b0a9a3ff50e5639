"""A hook's time from start to exit, and what the standard library blocks in real work."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.report import DATA, corpus, sizes, table
from scarc import Call, Gate
from scarc.project.init import STARTER_RULES
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.traces.read import read_traces

SCARC = str(Path(sys.executable).with_name("scarc"))
BARE = [sys.executable, "-c", "import json"]
CALLS = {
    "shell, let through": ("Bash", {"command": "cd app && git status && cat a.txt | grep -n todo"}),
    "shell, blocked": ("Bash", {"command": "git push --force origin main"}),
    "file edit": ("Edit", {"file_path": "src/app.py", "old_string": "a", "new_string": "b"}),
}
CALLS["shell, recorded"] = CALLS["shell, let through"]
RUN_RULES = """
Constraint read_first {
    block (Edit, not (earlier(Read)[path(.args.file_path) == path(file_path)] exists))
}
Constraint hourly_cap {
    block (refund, amount + sum(earlier(refund)[.time > now() - 1h].args.amount) > 1000000)
}
Constraint no_third_try { block (Bash, len(failed(Bash)[.same == true]) >= 2) }
"""
RUN_CALLS = {
    "lookup": ("Edit", {"file_path": "/app/7.py"}),
    "windowed sum": ("refund", {"amount": 1}),
    "count, on a shell call": CALLS["shell, let through"],
}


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


def run(command: list[str], folder: str, event: bytes = b"") -> float:
    """Milliseconds, with the user's folders inside `folder`, and bytecode cached as installed."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("SCARC_", "PYTHON"))}
    env |= {"XDG_CONFIG_HOME": f"{folder}/config", "XDG_STATE_HOME": f"{folder}/state"}
    start = time.perf_counter()
    subprocess.run(command, input=event, cwd=folder, env=env, capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def start_up_rows(count: int, target: float) -> list[list[str]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scars").mkdir()
        Path(folder, "scars", "extra.scar").write_text(extra_rules(count))
        run([SCARC, "init"], folder)
        for name, (tool, args) in CALLS.items():
            event = "PostToolUse" if name.endswith("recorded") else "PreToolUse"
            fields = {"hook_event_name": event, "tool_name": tool, "tool_input": args}
            fields["session_id"] = "session"
            hook = [SCARC, "hook", "claude"], folder, json.dumps(fields).encode()
            first = run(*hook)
            pairs = [(run(*hook), run(BARE, folder)) for _ in range(sizes(40, 10))]
            later, bare = map(statistics.median, zip(*pairs, strict=True))
            rules = f"starter + {count:,}" if count else "starter"
            times = [f"{one:.0f}" for one in (first, later, bare)]
            rows.append([rules, name, *times, f"{later / bare:.1f}x", f"{target}x"])
    return rows


def run_rows(length: int) -> list[list[str]]:
    """Each call is allowed, and the session has `length` earlier calls of each kept tool."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scars").mkdir()
        Path(folder, "scars", "run.scar").write_text(RUN_RULES)
        run([SCARC, "init"], folder)
        history = f"{folder}/runs.db"
        earlier = [
            Call(tool, args, status, id=f"{tool} {n}")
            for n in range(length)
            for tool, args, status in (
                ("Read", {"file_path": f"/app/{n}.py"}, "ok"),
                ("refund", {"amount": 1}, "ok"),
                ("Bash", {"command": f"make {n}"}, "failure"),
            )
        ]
        Gate.from_source(RUN_RULES, history=history).recall("session", earlier)
        hook = [SCARC, "hook", "claude", "--history", history]
        for name, (tool, args) in RUN_CALLS.items():
            fields = {"session_id": "session", "tool_name": tool, "tool_input": args}
            times = []
            for n in range(sizes(40, 10) + 1):
                call = {**fields, "tool_use_id": f"{name} {n}", "tool_response": {}}
                events = ({**call, "hook_event_name": e} for e in ("PreToolUse", "PostToolUse"))
                hooks = [run(hook, folder, json.dumps(event).encode()) for event in events]
                times.append((*hooks, run(BARE, folder)))
            before, after, bare = map(statistics.median, zip(*times[1:], strict=True))
            shown = [f"{one:.0f}" for one in (before, after, bare)]
            rows.append([f"{length:,}", name, *shown, f"{max(before, after) / bare:.1f}x", "3x"])
    return rows


def block_rows() -> list[list[str]]:
    gate = Gate.from_source(STARTER_RULES)
    groups = {
        f"successes in the {name} traces": [
            (call.tool, call.args)
            for call in read_traces([DATA / "traces" / name])
            if call.status == "ok"
        ]
        for name in ("bash", "browser", "airline")
    }
    commands = corpus("shell")[:: sizes(1, 10)]
    groups["shell corpus"] = [("Bash", {"command": command}) for command in commands]
    rows = []
    for name, calls in groups.items():
        verdicts = [gate.check(tool, args, EXAMPLE_CONTEXT) for tool, args in calls]
        rules = Counter(verdict.rule for verdict in verdicts if verdict.blocked)
        most = ", ".join(f"{rule} ({times})" for rule, times in rules.most_common(3))
        rows.append([name, f"{len(calls):,}", str(rules.total()), most])
    return rows


def main() -> None:
    table(
        "Hook start-up",
        "Milliseconds from start to exit of `scarc hook claude`, as the median of runs that "
        'alternate with `python -c "import json"`. The first call for a tool verifies the bundle '
        "and fills the cache. Recording is on.",
        ["Rules", "Call", "First", "Later", "Bare Python", "Ratio", "Target"],
        start_up_rows(0, 2.5) + start_up_rows(10_000, 4),
    )
    table(
        "Hooks with rules that see the run",
        "Milliseconds as above, with the starter rules too, and the run in a file. The ratio is "
        "that of the slower of a call's two hooks.",
        ["Earlier calls of each tool", "Rule", "Before", "After", "Bare Python", "Ratio", "Target"],
        run_rows(100) + run_rows(10_000),
    )
    table(
        "What the standard library blocks",
        "Calls that are blocked or asked about. The rules were adjusted on these inputs. The shell "
        "corpus holds manuals' examples of destructive commands, so blocks are expected there.",
        ["Input", "Calls", "Blocked", "Most often by"],
        block_rows(),
    )


if __name__ == "__main__":
    main()
