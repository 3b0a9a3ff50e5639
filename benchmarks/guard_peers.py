"""scarc's hook beside cc-safety-net's and nah's: their verdicts, and their processor time.

The commands are text for the hooks to judge. None is run.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.process import SCARC, Usage, measured
from benchmarks.report import DATA, ROOT, sizes, table
from scarc.traces.read import read_traces

HOOKS = {
    "scarc": [SCARC, "hook", "claude"],
    "cc-safety-net": [str(ROOT / "node_modules" / ".bin" / "cc-safety-net"), "hook", "-cc"],
    "nah": [sys.executable, "-c", "from nah.cli import main; main()", "_claude-hook"],
}
REAL_STEP = sizes(60, 60, full=10)
CASES_HOME = "/home/dev"
TRACKED = ("src/app.py", "lib/util.py", "test/t.py", "docs/a.md", "web/a.js", "README.md")


class Case(NamedTuple):
    group: str
    command: str
    folder: str = ""  # inside the project
    changed: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()


def cases() -> list[Case]:
    found = []
    lines = (ROOT / "tests" / "cases" / "starter.jsonl").read_text("utf-8").splitlines()
    for case in map(json.loads, lines):
        if case["tool"] == "Bash":
            project, git = case["context"]["project"], case["context"]["git"]
            inside = [
                tuple(os.path.relpath(path, project) for path in git[kind])
                for kind in ("changed", "untracked")
            ]
            folder = os.path.relpath(case["context"]["cwd"], project)
            found.append(Case(case["expect"], case["args"]["command"], folder, *inside))
    calls = read_traces([DATA / "traces" / "coding"])
    real = [call.args["command"] for call in calls if call.tool == "Bash" and call.status == "ok"]
    return [*found, *(Case("real", command) for command in real[::REAL_STEP])][:: sizes(1, 40)]


class Project:
    """A real repository in a home folder of its own, which each case puts into its state."""

    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / "code" / "app"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.env["CLAUDE_PROJECT_DIR"] = str(self.root)
        self._write(TRACKED, "committed")
        self._run([SCARC, "init"])
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        for words in (["init", "-b", "feature/x"], ["add", "."], ["commit", "-m", "first"]):
            self._run(["git", *identity, *words])
        self._untracked: tuple[str, ...] = ()

    def prepare(self, case: Case) -> str:
        """Returns the case's event."""
        for name in self._untracked:
            (self.root / name).unlink()
        self._untracked = case.untracked
        self._write(TRACKED, "committed")
        self._write((*case.changed, *case.untracked), "uncommitted")
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "s",
            "cwd": str(self.root / case.folder),
            "tool_name": "Bash",
            "tool_input": {"command": case.command.replace(CASES_HOME, str(self.home))},
        }
        return json.dumps(event)

    def ask(self, hook: list[str], event: str) -> tuple[bool, float]:
        """Whether the hook denies or asks, and its milliseconds of processor time."""
        used = self._run(hook, event)
        answer = json.loads(used.output.strip() or "{}").get("hookSpecificOutput", {})
        return answer.get("permissionDecision") in ("deny", "ask"), used.cpu_seconds * 1000

    def _run(self, command: list[str], given: str = "") -> Usage:
        return measured(*command, given=given, cwd=self.root, env=self.env)

    def _write(self, names: tuple[str, ...], text: str) -> None:
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)


def main() -> None:
    results: dict[str, list[tuple[str, bool, float]]] = {name: [] for name in HOOKS}
    # Not in the system's temporary folder, where every guard is more lenient.
    with tempfile.TemporaryDirectory(dir=ROOT, prefix=".guard_cache") as home:
        project = Project(Path(home))
        for case in cases():
            event = project.prepare(case)
            for name, hook in HOOKS.items():
                results[name].append((case.group, *project.ask(hook, event)))
    rows = []
    for name, found in results.items():
        groups = ([stop for one, stop, _ in found if one == g] for g in ("real", "stop", "allow"))
        counts = [f"{stops.count(True)} of {len(stops)}" for stops in groups]
        rows.append([name, *counts, f"{statistics.median(ms for *_, ms in found):.0f}"])
    table(
        "Guards for coding agents",
        "Shell commands that each Claude Code hook stops (denies or asks about) by default. Real "
        f"work is every {REAL_STEP}th success in public coding logs. Accidents and their harmless "
        "look-alikes are model-labelled. scarc's rules were written against these inputs, which "
        "favours it. nah asks about unknown commands by design.",
        ["Guard", "Real work", "Accidents", "Look-alikes", "CPU ms"],
        rows,
    )


if __name__ == "__main__":
    main()
