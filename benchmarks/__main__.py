"""Runs the benchmarks, or those named, and puts what they print into docs/figures.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
import time

from benchmarks.report import ROOT

PAGE = ROOT / "docs" / "figures.md"
# In the page's order: real input first, simulation last.
BENCHMARKS = [
    "learning_refusals",
    "learning_fit",
    "learning_logs",
    "guard_peers",
    "hooks",
    "gate_peers",
    "gate_hard",
    "history",
    "gate_agreement",
    "prover.unknown",
    "prover.edits",
    "prover.soundness",
    "integrations",
    "serve",
    "traces",
    "learning_speed",
    "prover.consolidation",
    "trust",
    "editor",
    "commands",
    "learning",
    "learning_preconditions",
    "prover.growth",
    "cohort",
]


def introduction() -> str:
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return (
        "# Figures\n\n"
        f"`make bench` wrote this page on {machine}, Python {platform.python_version()}. "
        "`python -m benchmarks NAME` renews one part, and `--full` makes its run larger. "
        "Public logs and corpora are read from `../shared/data`, outside this repository. "
        "The paper is the one that the [README](../README.md) cites.\n\n"
    )


def replace_part(name: str, text: str) -> None:
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    found = re.findall(r"(?ms)^(## .*?)^From `benchmarks\.(\S+)`", page)
    parts = {known: part for part, known in found} | {name: text}
    sections = [f"{parts[n].strip()}\n\nFrom `benchmarks.{n}`.\n" for n in BENCHMARKS if n in parts]
    PAGE.write_text(introduction() + "\n".join(sections), encoding="utf-8")


def renew(name: str, is_full: bool) -> bool:
    """Whether the benchmark ran to its end. If it did not, the page stays as it was."""
    print(f"Running {name}", file=sys.stderr)
    command = [sys.executable, "-m", f"benchmarks.{name}", *(["--full"] if is_full else [])]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    print(f"  {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if done.returncode == 0:
        replace_part(name, done.stdout)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--full", action="store_true", help="make the large runs, which are slow")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if failed := [name for name in options.names or BENCHMARKS if not renew(name, options.full)]:
        sys.exit(f"These failed, and their parts of the page are not renewed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
