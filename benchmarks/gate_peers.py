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

TARGETS = {20: 2, 100: 4, 1_000: 20, 10_000: 100}
ROUNDS = 7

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
    blocked = []
    for round in range(ROUNDS):
        calls = fresh_calls(rules, 20_000, seed=2 + round)
        spent, verdicts = timed(gate.check, calls)
        times[0].append(spent)
        blocked += [verdict.blocked for verdict in verdicts]
        for peer, own_times in zip(peers, times[1:], strict=True):
            spent, answers = timed(peer, calls[: min(5_000, 5_000_000 // count)])
            own_times.append(spent)
            assert answers == [verdict.blocked for verdict in verdicts[: len(answers)]]
    ours, *theirs = map(median, times)
    figures = [f"{spent:,.2f}" for spent in (cold, ours, *theirs)]
    share = f"{sum(blocked) / len(blocked):.1%}"
    return [f"{count:,}", share, *figures, f"{min(theirs) / ours:.1f}", TARGETS[count]]


def main() -> None:
    table(
        "The gate beside its peers",
        "CPU microseconds a decision, with equal verdicts, on calls that are each seen once: "
        "equality, ranges, `contains` and patterns over 20 tools, with real commands, SQL and "
        f"paths as text. The median of {ROUNDS} rounds, once every rule has been compiled, as the "
        "peers' are at load. The first 20,000 calls, which include that work, are shown apart.",
        [
            *("Rules", "Blocked", "scarc, first calls", "scarc", "cel-expr-python", "cedarpy"),
            *("Times faster than the best", "Target"),
        ],
        [measure(count) for count in sizes(list(TARGETS), [20, 1_000])],
    )


if __name__ == "__main__":
    main()
