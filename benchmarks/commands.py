"""Every command and API call, on a small input and on one ten times as large.

`--each` shows them all, and not only the slowest.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.process import SCARC, Usage, measured, scratch_project
from benchmarks.report import corpus, sizes, table

SCALES = sizes([(100, 5_000), (1_000, 50_000)], [(10, 500), (100, 5_000)])
SHOWN = 5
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
    "check --sarif",
    "keygen -o key",
    "sign --key key",
    "verify",
    "inspect",
    "replay calls.jsonl",
    "replay calls.jsonl --html report.html",
    "replay calls.jsonl --markdown",
    "stats calls.jsonl",
    "compile calls.jsonl",
    "never shutdown --traces calls.jsonl",
    "diff scars.bundle scars",
    "consolidate -o fewer.scar",
    "sign --key key",
    "revoke r0 --why unneeded --key key",
    "rollback 2 --why needed --key key",
    "purge Ticket --why leaked --key key",
    "trust list",
    "serve",
    "hook install claude --record calls.jsonl",
    "hook claude",
    "init",
    "test ls",
    "doctor",
    "propose reboot",
    "review --json",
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
        yield f'Constraint r{number} {{ block ({block}) reason "Ticket {number}." }}\n'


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


def column(rules: int, calls: int) -> list[Usage]:
    rng = random.Random(rules)
    commands = [[SCARC, *command.split()] for command in COMMANDS]
    commands += [[sys.executable, "-c", f"import json, scarc; {c}"] for c in API_CALLS.values()]
    with scratch_project():
        Path("scars").mkdir()
        Path("scars", "team.scar").write_text("".join(rule_lines(rules, rng)))
        Path("calls.jsonl").write_text("".join(call_lines(calls, rng)))
        return [measured(*command, given=EVENT) for command in commands]


def main() -> None:
    names = [f"`scarc {re.sub(r' (calls.jsonl|--key key)', '', command)}`" for command in COMMANDS]
    names += [f"`{name}`" for name in API_CALLS]
    rows = list(zip(names, *(column(*scale) for scale in SCALES), strict=True))
    rows.sort(key=lambda row: row[-1].seconds, reverse=True)
    table(
        "The slowest commands",
        f"Time and peak memory of a fresh process, among {len(rows)} commands and API calls. "
        "The calls hold real commands, SQL and paths.",
        ["Command", *(f"{rules:,} rules, {calls:,} calls" for rules, calls in SCALES)],
        rows if "--each" in sys.argv else rows[:SHOWN],
    )


if __name__ == "__main__":
    main()
