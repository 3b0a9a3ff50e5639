"""Runs the benchmarks, or those named, and puts what they print into docs/figures.md."""

import os
import platform
import re
import subprocess
import sys

from benchmarks.report import ROOT

PAGE = ROOT / "docs" / "figures.md"
BENCHMARKS = [
    "gate_peers",
    "gate_hard",
    "gate_agreement",
    "history",
    "learning_refusals",
    "learning_preconditions",
    "learning",
    "learning_logs",
    "learning_speed",
    "prover.soundness",
    "prover.unknown",
    "prover.edits",
    "prover.consolidation",
    "prover.growth",
    "trust",
    "hooks",
    "guard_peers",
    "integrations",
    "serve",
    "traces",
    "editor",
    "commands",
    "cohort",
]


def introduction() -> str:
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return (
        "# Figures\n\n"
        f"`make bench` writes this page. These figures are from a machine with {machine} and "
        f"Python {platform.python_version()}; times vary from run to run. Each part comes from "
        "`python -m benchmarks.NAME`, with the name that stands below it. The benchmarks read "
        "public logs and corpora from `../shared/data`, which is not part of this repository.\n\n"
    )


def replace_part(name: str, text: str) -> None:
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    found = re.findall(r"(?ms)^(## .*?)^From `benchmarks\.(\S+)`", page)
    parts = {known: part for part, known in found} | {name: text}
    sections = [f"{parts[n].strip()}\n\nFrom `benchmarks.{n}`.\n" for n in BENCHMARKS if n in parts]
    PAGE.write_text(introduction() + "\n".join(sections), encoding="utf-8")


def main() -> None:
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"Running {name}", file=sys.stderr)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        replace_part(name, subprocess.check_output(command, cwd=ROOT, encoding="utf-8"))


main()
