"""`scarc consolidate` on large libraries in which many rules overlap."""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import sizes, table
from scarc.checker.library import library_from_text
from scarc.prover.implication import implication

TARGETS = {1_000: "3 s", 10_000: "30 s, 1 GB"}

# In each family the first shape covers many of the others, and these have siblings.
FAMILIES = [
    [
        'Bash, @sh.program == "{a}", @sh.operands[*] == "{b}"',
        'Bash, @sh.program == "{a}", @sh.operands[*] == "{b}", @sh.flags[*] == "--{c}"',
        'Bash, @sh.program == "{a}", @sh.args[*] contains "{c}", @sh.flags[*] == "-f"',
    ],
    [
        'db{tool}.run, query matches r"(?i)drop\\s+table\\s+{a}"',
        'db{tool}.run, query contains "DROP TABLE {a}_{b}"',
        'db{tool}.run, query matches r"\\bdrop +table {a}\\b", database == "{b}"',
        'db{tool}.run, sql(query).verb == "DELETE", sql(query).tables[*] == "{c}", '
        'database == "{a}"',
    ],
    [
        'files{tool}.write, path(file) under "/srv/{a}/{b}"',
        'files{tool}.write, path(file) under "/srv/{a}/{b}/{c}"',
        'files{tool}.write, path(file) like "/srv/{a}/{b}/**/*.{c}"',
    ],
    [
        'pay{tool}.send, to == "{a}", amount > {high}',
        'pay{tool}.send, to == "{a}", amount >= {low}, amount < {high}',
        'pay{tool}.send, to in ["{a}", "{c}"], amount > {high}, unit == "{b}"',
    ],
    [
        'web{tool}.get, url(address).host like "*.{a}.example"',
        'web{tool}.get, url(address).host == "{b}.{a}.example"',
        'web{tool}.get, url(address).host == "{c}.example", method == "{b}"',
    ],
]


def overlapping_library(rules: int, seed: int = 0) -> str:
    """About eight rules are on each topic, each with a comment and a reason."""
    rng = random.Random(seed)

    def word() -> str:
        return "".join(rng.choices("bcdfghjklmnpqrstvwxz", k=6))

    topics = [
        (rng.choice(FAMILIES), rng.randrange(5), word(), [word() for _ in range(3)])
        for _ in range(rules // 8 + 1)
    ]
    lines = ["let @sh = shell(command)\n"]
    for number in range(rules):
        shapes, tool, a, words = rng.choice(topics)
        low = rng.randrange(20) * 100
        block = rng.choice(shapes).format(
            tool=tool, a=a, b=rng.choice(words), c=word(), low=low, high=low + 500
        )
        lines.append(
            f"// Seen in run {number}.\nConstraint rule_{number} {{\n    block ({block})\n"
            f'    reason "It failed on {a}."\n}}\n'
        )
    return "\n".join(lines)


def run(*words: str | Path) -> tuple[float, float, str]:
    """Processor seconds, megabytes and the output of the real program."""
    program = Path(sys.executable).with_name("scarc")
    with subprocess.Popen([program, *words], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def seconds_for_every_pair(text: str, count: int) -> float:
    rules, rng, sample = library_from_text(text).rules, random.Random(0), 500
    start = time.process_time()
    for _ in range(sample):
        implication(rng.choice(rules), [rng.choice(rules)])
    return (time.process_time() - start) / sample * count * (count - 1)


def main() -> None:
    rows, earlier = [], None
    for count in sizes([100, 1_000, 10_000], [100, 1_000]):
        text = overlapping_library(count)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "rules.scar")
            file.write_text(text, encoding="utf-8")
            seconds, megabytes, output = run("consolidate", file, "--json")
        growth = f"n^{math.log10(seconds / earlier):.2f}" if earlier else ""
        ratio = seconds_for_every_pair(text, count) / seconds
        measured = f"{seconds:.1f} s, {megabytes:.0f} MB"
        after = json.loads(output)["after"]
        rows.append(
            [f"{count:,}", f"{after:,}", measured, TARGETS.get(count, ""), growth, f"{ratio:,.0f}x"]
        )
        earlier = seconds
    table(
        "Consolidation",
        "Processor time of the whole command, with its final proof. The time to ask about every "
        "pair of rules is estimated from 500 random pairs.",
        ["Rules", "After", "Measured", "Target", "Growth", "Faster than every pair"],
        rows,
    )


if __name__ == "__main__":
    main()
