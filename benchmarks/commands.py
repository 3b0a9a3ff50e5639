"""Every command and API call, on a small input and on one ten times as large."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import corpus, sizes, table

SCALES = sizes([(100, 5_000), (1_000, 50_000)], [(10, 500), (100, 5_000)])
EVENT = json.dumps(
    {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git status"}}
)
# In this order, each finds what it needs.
COMMANDS = [
    "--help",
    "explain syntax",
    "traces calls.jsonl",
    "tools calls.jsonl",
    "fmt",
    "check",
    "keygen -o key",
    "sign --key key",
    "verify",
    "inspect",
    "replay calls.jsonl",
    "replay calls.jsonl --html report.html",
    "stats calls.jsonl",
    "compile calls.jsonl",
    "never shutdown --traces calls.jsonl",
    "diff scars.bundle scars",
    "consolidate -o fewer.scar",
    "sign --key key",
    "revoke r0 --why unneeded --key key",
    "rollback 2 --why needed --key key",
    "hook install claude",
    "hook claude",
    "init",
]
API_CALLS = {
    "Gate.from_source": "scarc.Gate.from_source(open('scars/team.scar').read())",
    "Gate.load": "scarc.Gate.load('scars.bundle')",
    "Gate.load, digest, reload": "g = scarc.Gate.load('scars.bundle'); g.digest(); g.reload()",
    "learn": "scarc.learn(map(json.loads, open('calls.jsonl')))",
}


def rule_lines(count: int, rng: random.Random) -> Iterator[str]:
    for number in range(count):
        program = rng.choice(["git", "docker", "kubectl", "npm", f"tool{number}"])
        block = rng.choice(
            [
                f'Bash, shell(command).program == "{program}", '
                f'shell(command).flags[*] == "--x{number}"',
                f'Write, path(file_path) under "/srv/app{number}"',
                f'query, sql(sql).verb == "DELETE", sql(sql).tables[*] == "table{number}"',
                f'query, sql matches r"(?i)\\bcall\\s+job{number}\\b"',
                f'pay, account == "a{number % 50}", amount > {rng.randrange(100, 10_000)}',
            ]
        )
        yield f'Constraint r{number} {{ block ({block}) reason "Reason {number}." }}\n'


def call_lines(count: int, rng: random.Random) -> Iterator[str]:
    tools = [("Bash", "command", "shell"), ("query", "sql", "sql"), ("Write", "file_path", "paths")]
    for number in range(count):
        tool, key, name = rng.choice(tools)
        text = rng.choice(corpus(name))
        error = rng.choice(["exit status 1", "timed out"]) if rng.random() < 0.05 else ""
        if re.search(r"(?i)\bsudo\b|^drop\b", text) and tool != "Write":
            error = "Permission denied by policy."
        call = {"tool": tool, "args": {key: text}, "run": f"r{number // 20}", "error": error}
        yield json.dumps(call | {"status": "failure" if error else "ok"}) + "\n"


# A child's peak counts its parent's memory too, so a small process starts each command.
_TIMER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measured(command: list[str], folder: str) -> str:
    private = {"XDG_CONFIG_HOME": f"{folder}/config", "XDG_STATE_HOME": f"{folder}/state"}
    done = subprocess.run(
        [sys.executable, "-S", "-c", _TIMER, *command],
        cwd=folder,
        env={**os.environ, "HOME": folder, **private},
        input=EVENT,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout.strip()


def column(rules: int, calls: int) -> list[str]:
    rng = random.Random(rules)
    program = str(Path(sys.executable).with_name("scarc"))
    commands = [[program, *command.split()] for command in COMMANDS]
    commands += [[sys.executable, "-c", f"import json, scarc; {c}"] for c in API_CALLS.values()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scars").mkdir()
        Path(folder, "scars", "team.scar").write_text("".join(rule_lines(rules, rng)))
        Path(folder, "calls.jsonl").write_text("".join(call_lines(calls, rng)))
        return [measured(command, folder) for command in commands]


def main() -> None:
    names = [f"`scarc {command.split(' --key')[0]}`" for command in COMMANDS]
    names += [f"`{name}`" for name in API_CALLS]
    table(
        "Every command",
        "Wall time and peak memory of a fresh process, in one run. The rules mix views, patterns "
        "and ranges, and the calls hold real commands, SQL and paths. The second `sign` adds the "
        "learned rules, and the hook's call is its first.",
        ["Command", *(f"{rules:,} rules, {calls:,} calls" for rules, calls in SCALES)],
        zip(names, *(column(*scale) for scale in SCALES), strict=True),
    )


if __name__ == "__main__":
    main()
