"""`scarc consolidate` on large libraries in which many rules overlap."""

import json
import random
from pathlib import Path

from benchmarks.process import SCARC, measured, scratch_project
from benchmarks.report import sizes, table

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


def main() -> None:
    rows = []
    for count in sizes([1_000, 10_000], [100]):
        with scratch_project():
            Path("rules.scar").write_text(overlapping_library(count), encoding="utf-8")
            used = measured(SCARC, "consolidate", "rules.scar", "--json")
        rows.append([f"{count:,}", f"{json.loads(used.output)['after']:,}", used])
    table(
        "Consolidation",
        "`scarc consolidate` on generated rules that overlap, with its final proof.",
        ["Rules", "Left", "Takes"],
        rows,
    )


if __name__ == "__main__":
    main()
