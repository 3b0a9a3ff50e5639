"""scarc's hook beside cc-safety-net's and nah's: their verdicts, and their processor time.

The commands are text for the hooks to judge. None is run.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.report import DATA, ROOT, sizes, table
from scarc.traces.read import read_traces

BIN = Path(sys.executable).parent
HOOKS = {
    "scarc": [str(BIN / "scarc"), "hook", "claude"],
    "cc-safety-net": [str(ROOT / "node_modules" / ".bin" / "cc-safety-net"), "hook", "-cc"],
    "nah": [sys.executable, "-c", "from nah.cli import main; main()", "_claude-hook"],
}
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
    return [*found, *(Case("real", command) for command in real[::30])][:: sizes(1, 8)]


class Project:
    """A real repository in a home folder of its own, which each case puts into its state."""

    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / "code" / "app"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.env["CLAUDE_PROJECT_DIR"] = str(self.root)
        self._write(TRACKED, "committed")
        self._run([str(BIN / "scarc"), "init"])
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        for words in (["init", "-b", "feature/x"], ["add", "."], ["commit", "-m", "first"]):
            self._run(["git", *identity, *words])
        self._untracked: tuple[str, ...] = ()

    def prepare(self, case: Case) -> bytes:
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
        return json.dumps(event).encode()

    def ask(self, hook: list[str], event: bytes) -> tuple[bool, float]:
        """Whether the hook denies or asks, and its milliseconds of processor time."""
        start = _children_seconds()
        answer = json.loads(self._run(hook, event) or "{}").get("hookSpecificOutput", {})
        is_stopped = answer.get("permissionDecision") in ("deny", "ask")
        return is_stopped, (_children_seconds() - start) * 1000

    def _run(self, command: list[str], given: bytes = b"") -> bytes:
        return subprocess.run(
            command, input=given, cwd=self.root, env=self.env, capture_output=True, check=True
        ).stdout.strip()

    def _write(self, names: tuple[str, ...], text: str) -> None:
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
        groups = ([stop for one, stop, _ in found if one == g] for g in ("stop", "allow", "real"))
        counts = [f"{stops.count(True)} of {len(stops)}" for stops in groups]
        rows.append([name, *counts, f"{statistics.median(ms for *_, ms in found):.0f}"])
    table(
        "Guards for coding agents",
        "Shell commands that each Claude Code hook denies or asks about, with default settings, in "
        "a real repository. The accidents and look-alikes are model-labelled, and scarc's rules "
        "were adjusted on them, so they favour it. The real commands are every 30th success of the "
        "coding traces. nah asks about any command that it does not know, by design.",
        ["Guard", "Accidents stopped", "Look-alikes stopped", "Real work stopped", "CPU ms"],
        rows,
    )


if __name__ == "__main__":
    main()
