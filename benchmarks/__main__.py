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


def main() -> None:
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    parts = {
        name: text for text, name in re.findall(r"(?ms)^(## .*?)^From `benchmarks\.(\S+)`", page)
    }
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"Running {name}", file=sys.stderr)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        parts[name] = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
        sections = [
            f"{parts[n].strip()}\n\nFrom `benchmarks.{n}`.\n" for n in BENCHMARKS if n in parts
        ]
        PAGE.write_text(introduction() + "\n".join(sections), encoding="utf-8")


main()
