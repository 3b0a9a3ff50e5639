"""The gate beside cel-expr-python and cedarpy: the same rules, calls and verdicts."""

import gc
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import cedarpy
from cel_expr_python import cel

from benchmarks.gate_workload import Args, PortableRule, fresh_calls, portable_rules, scar_source
from benchmarks.report import sizes, table
from scarc import Gate

ROUNDS = sizes(5, 1)

Decide = Callable[[str, Args], Any]


def _by_tool(rules: list[PortableRule]) -> dict[str, list[PortableRule]]:
    grouped: dict[str, list[PortableRule]] = {}
    for rule in rules:
        grouped.setdefault(rule.tool, []).append(rule)
    return grouped


def _any_of(tests: list[str]) -> str:
    """A balanced tree, since both peers limit how deep an expression may nest."""
    if len(tests) == 1:
        return f"({tests[0]})"
    return f"({_any_of(tests[: len(tests) // 2])} || {_any_of(tests[len(tests) // 2 :])})"


def cel_peer(rules: list[PortableRule]) -> Decide:
    types = dict.fromkeys(("text", "target", "env"), cel.Type.STRING) | {"amount": cel.Type.INT}
    environment = cel.NewEnv(variables=types)
    programs = {
        tool: environment.compile(_any_of([rule.cel for rule in group]))
        for tool, group in _by_tool(rules).items()
    }
    return lambda tool, args: programs[tool].eval(data=args).value()


def cedar_peer(rules: list[PortableRule]) -> Decide:
    """One parsed policy set a tool, which permits just the calls that the rules block."""
    policies = {
        tool: cedarpy.PolicySet.from_str(
            f"permit(principal, action, resource) when {{ {_any_of([r.cedar for r in group])} }};"
        )
        for tool, group in _by_tool(rules).items()
    }
    entities = cedarpy.Entities.from_json_str("[]")
    parts = {name: {"type": "T", "id": name} for name in ("principal", "action", "resource")}
    return lambda tool, args: (
        cedarpy.is_authorized(parts | {"context": args}, policies[tool], entities).allowed
    )


def timed(decide: Decide, calls: Sequence[tuple[str, Any]]) -> tuple[float, list[Any]]:
    """Microseconds a call, and the answers."""
    gc.collect()
    start = time.process_time()
    answers = [decide(tool, args) for tool, args in calls]
    return (time.process_time() - start) / len(calls) * 1e6, answers


def measure(count: int) -> list[object]:
    rules = portable_rules(count)
    gate = Gate.from_source(scar_source(rules))
    peers = [cel_peer(rules), cedar_peer(rules)]
    cold, _ = timed(gate.check, fresh_calls(rules, 20_000, seed=0))
    for rule, (_, args) in zip(rules, fresh_calls(rules, count, seed=1), strict=True):
        gate.check(rule.tool, rule.offend(args))
    times: list[list[float]] = [[], [], []]
    for round in range(ROUNDS):
        calls = fresh_calls(rules, 20_000, seed=2 + round)
        spent, verdicts = timed(gate.check, calls)
        times[0].append(spent)
        for peer, own_times in zip(peers, times[1:], strict=True):
            spent, answers = timed(peer, calls[: min(5_000, 5_000_000 // count)])
            own_times.append(spent)
            assert answers == [verdict.blocked for verdict in verdicts[: len(answers)]]
    ours, *theirs = map(median, times)
    figures = [f"{spent:,.1f}" for spent in (cold, ours, *theirs)]
    return [f"{count:,}", *figures, f"{min(theirs) / ours:.1f}"]


def main() -> None:
    table(
        "The gate beside its peers",
        "CPU microseconds a decision, with equal verdicts. Generated rules test equality, ranges "
        "and patterns on real commands, SQL and paths, each seen once. scarc compiles a rule on "
        "first use, which the cold column includes; the peers compile at load.",
        ["Rules", "scarc, cold", "scarc", "cel-expr-python", "cedarpy", "Times faster"],
        map(measure, sizes([20, 1_000, 10_000], [20])),
    )


if __name__ == "__main__":
    main()
