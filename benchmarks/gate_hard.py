"""The gate where it has most work: one tool, big arguments, near misses, views, many rules."""

import json
import random
import sys
import time
from collections.abc import Iterator, Sequence
from statistics import median, quantiles
from typing import Any

from benchmarks.gate_workload import fresh_calls, portable_rules, scar_source
from benchmarks.process import measured
from benchmarks.report import corpus, sizes, table
from scarc import Gate
from scarc.checker.imports import standard_modules
from scarc.rules.codec import encode_predicate

RULES = sizes(10_000, 1_000)
MANY_RULES = sizes(10_000, 1_000, full=100_000)

Row = tuple[str, str, str]


def row(case: str, gate: Gate, calls: Sequence[tuple[str, Any]]) -> Row:
    """The first half of the calls warms the gate; the second half is timed, one call at a time."""
    times = []
    for tool, args in calls:
        start = time.perf_counter()
        gate.check(tool, args)
        times.append((time.perf_counter() - start) * 1e6)
    times = times[len(times) // 2 :]
    p99 = f"{quantiles(times, n=100)[-1]:,.0f}" if len(times) >= 100 else "-"
    return case, f"{median(times):,.0f}", p99


def mixed_rules() -> Iterator[Row]:
    rules = portable_rules(RULES)
    gate = Gate.from_source(scar_source(rules))
    yield row("A tool's first call", gate, fresh_calls(rules, 1, seed=0))
    yield row("Near misses only", gate, fresh_calls(rules, 60_000, 4, near_share=0.95))
    yield row("10 KB of text", gate, fresh_calls(rules, 2_000, 5, size=10_000))
    yield row("1 MB of text", gate, fresh_calls(rules, 20, 6, size=1_000_000))
    calls = fresh_calls(rules, 20, 7)
    lists = [(t, a | {"target": [f"{t}-{n}" for n in range(10_000)]}) for t, a in calls]
    yield row("A list of 10,000", gate, lists)
    rules = portable_rules(RULES, tools=1)
    gate = Gate.from_source(scar_source(rules))
    yield row("All rules on one tool", gate, fresh_calls(rules, 100_000, 1))


def view_rules() -> Iterator[Row]:
    rng = random.Random(0)
    programs = [line.split()[0] for line in corpus("shell") if line.split()[0].isalpha()]
    conditions = {
        "shell": lambda n: (
            f'shell(text).program == "{rng.choice(programs)}" and shell(text).flags[*] == "--x{n}"'
        ),
        "sql": lambda n: (
            f'sql(text).verb == "{rng.choice(["SELECT", "DROP", "DELETE"])}"'
            f' and sql(text).tables[*] == "t{n}"'
        ),
    }
    for view, condition in conditions.items():
        calls = [("t", {"text": text}) for text in rng.sample(corpus(view), 20_000)]
        rules = (f"Constraint r{n} {{ block (t, {condition(n)}) }}" for n in range(RULES))
        yield row(f"Real text, `{view}` view", Gate.from_source("\n".join(rules)), calls)
    standard = Gate.from_source("\n".join(f'import "{name}"' for name in standard_modules()))
    commands = [("Bash", {"command": text}) for text in rng.sample(corpus("shell"), 20_000)]
    yield row("Real commands, standard library alone", standard, commands)


_MEASURE_MEMORY = """
import json, sys
from scarc import Gate
from scarc.rules.decoding import LogicReader
from scarc.rules.model import Rule

lines = map(json.loads, sys.stdin)
count = next(lines)
stored, read = zip(range(count), lines), LogicReader().predicate
gate = Gate(Rule(f"r{n}", (tool,), read(test)) for n, (tool, test) in stored)
for tool, args in lines:
    gate.check(tool, args)
"""


def peak_megabytes() -> int:
    """Of a fresh process that holds the rules and has checked twice as many calls."""
    rules = portable_rules(MANY_RULES)
    compiled = Gate.from_source(scar_source(rules)).rules
    stored = [(rule.tools[0], encode_predicate(rule.condition)) for rule in compiled]
    lines = [len(stored), *stored, *fresh_calls(rules, MANY_RULES * 2, seed=1)]
    text = "\n".join(map(json.dumps, lines))
    return measured(sys.executable, "-c", _MEASURE_MEMORY, given=text).megabytes


def main() -> None:
    table(
        "The gate's hard cases",
        f"Microseconds for a new call under {RULES:,} rules. A process that holds "
        f"{MANY_RULES:,} rules peaks at {peak_megabytes()} MB.",
        ["Case", "Median", "99th percentile"],
        [*view_rules(), *mixed_rules()],
    )


if __name__ == "__main__":
    main()
