"""The gate where it has most work: one tool, big arguments, near misses, views, many rules."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from statistics import mean, median, quantiles
from typing import Any

from benchmarks.gate_workload import fresh_calls, portable_rules, scar_source
from benchmarks.report import corpus, sizes, table
from scarc import Gate
from scarc.checker.imports import standard_modules
from scarc.rules.codec import encode_predicate

RULES = sizes(10_000, 1_000)
MANY_RULES = sizes(100_000, 10_000)

Row = tuple[str, str, str, str, str]


def row(case: str, gate: Gate, calls: Sequence[tuple[str, Any]], target: str = "") -> Row:
    """The first half of the calls warms the gate; the second half is timed, one call at a time."""
    times = []
    for tool, args in calls:
        start = time.perf_counter()
        gate.check(tool, args)
        times.append((time.perf_counter() - start) * 1e6)
    times = times[len(times) // 2 :]
    p99 = f"{quantiles(times, n=100)[-1]:,.1f}" if len(times) >= 100 else ""
    return case, f"{median(times):,.1f}", f"{mean(times):,.1f}", p99, target


def mixed_rules() -> Iterator[Row]:
    rules = portable_rules(RULES)
    gate = Gate.from_source(scar_source(rules))
    first = fresh_calls(rules, 1, seed=0)
    yield row("First call to a tool after load", gate, first)
    yield row("Short arguments", gate, fresh_calls(rules, 100_000, 1))
    as_text = [(tool, json.dumps(args)) for tool, args in fresh_calls(rules, 20_000, 2)]
    yield row("Arguments as JSON text", gate, as_text)
    nested = [(t, a | {"options": {"tags": ["a", "b"]}}) for t, a in fresh_calls(rules, 20_000, 3)]
    yield row("With a nested argument", gate, nested)
    yield row("Near misses only", gate, fresh_calls(rules, 60_000, 4, near_share=0.95))
    yield row("10 KB of text", gate, fresh_calls(rules, 2_000, 5, size=10_000), "200")
    yield row("1 MB of text", gate, fresh_calls(rules, 20, 6, size=1_000_000))
    for length in (100, 10_000):
        calls = fresh_calls(rules, 200_000 // length, 7)
        lists = [(t, a | {"target": [f"{t}-{n}" for n in range(length)]}) for t, a in calls]
        yield row(f"A list of {length:,}", gate, lists)
    rules = portable_rules(RULES, tools=1)
    gate = Gate.from_source(scar_source(rules))
    yield row("All rules on one tool, first call", gate, fresh_calls(rules, 1, 0))
    yield row("All rules on one tool", gate, fresh_calls(rules, 100_000, 1))
    yield row("All on one tool, 10 KB of text", gate, fresh_calls(rules, 1_000, 2, size=10_000))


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
        for count in (10, RULES):
            rules = (f"Constraint r{n} {{ block (t, {condition(n)}) }}" for n in range(count))
            yield row(
                f"`{view}` view, {count:,} rules", Gate.from_source("\n".join(rules)), calls, "100"
            )
    standard = Gate.from_source("\n".join(f'import "{name}"' for name in standard_modules()))
    commands = [("Bash", {"command": text}) for text in rng.sample(corpus("shell"), 20_000)]
    yield row("Shell commands, the standard library", standard, commands, "100")


_MEASURE_MEMORY = """
import json, re, sys
from scarc import Gate
from scarc.rules.decoding import LogicReader
from scarc.rules.model import Rule

lines = map(json.loads, sys.stdin)
count = next(lines)
stored, read = zip(range(count), lines), LogicReader().predicate
gate = Gate(Rule(f"r{n}", (tool,), read(test)) for n, (tool, test) in stored)
for tool, args in lines:
    gate.check(tool, args)
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def peak_megabytes() -> int:
    """Of a fresh process that holds the rules and has checked 200,000 calls."""
    rules = portable_rules(MANY_RULES)
    compiled = Gate.from_source(scar_source(rules)).rules
    stored = [(rule.tools[0], encode_predicate(rule.condition)) for rule in compiled]
    lines = [len(stored), *stored, *fresh_calls(rules, 200_000, seed=1)]
    command = [sys.executable, "-c", _MEASURE_MEMORY]
    text = "\n".join(map(json.dumps, lines))
    return int(subprocess.check_output(command, input=text, text=True)) // 1024


def main() -> None:
    table(
        "The gate's hard cases",
        f"Microseconds a call, with {RULES:,} of the rules above unless the row says otherwise. "
        "Each call is new and timed alone, and first uses of rules are among them.",
        ["Case", "Median", "Mean", "p99", "Target"],
        [*mixed_rules(), *view_rules()],
    )
    print(f"With {MANY_RULES:,} rules, a process peaks at {peak_megabytes()} MB (target: 500).\n")


if __name__ == "__main__":
    main()
