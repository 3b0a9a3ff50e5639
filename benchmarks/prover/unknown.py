"""How often the prover cannot tell, on the rules that users really have."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import scarc
from benchmarks.policies import standard
from benchmarks.policies.task import split
from benchmarks.report import DATA, sizes, table
from scarc.checker.imports import standard_modules
from scarc.checker.library import library_from_text
from scarc.prover.implication import implication
from scarc.rules.call import Call
from scarc.rules.evaluator import applies
from scarc.rules.model import Rule, all_of, conjuncts
from scarc.traces.read import read_traces


def learned_rules() -> list[Rule]:
    """From the hidden policies at 1 and 10 refusals, and from real agents' traces."""
    rules: list[Rule] = []
    for task in standard.TASKS[:: sizes(1, 4)]:
        trace = split(task, 10, 0)[0]
        first = next((step for step in trace if task.refused(step[0])), None)
        for steps in (
            trace,
            [step for step in trace if step is first or not task.refused(step[0])],
        ):
            calls = [Call(task.tool, a, "failure" if e else "ok", e or "") for a, e in steps]
            rules += scarc.learn(calls).rules
    for name in sizes(["airline", "bash", "browser"], ["airline"]):
        rules += scarc.learn(read_traces([DATA / "traces" / name / "learn"])).rules
    return list({(rule.tools, rule.condition): rule for rule in rules}.values())


def standard_rules() -> list[Rule]:
    return library_from_text("".join(f'import "{name}"\n' for name in standard_modules())).rules


def share_a_tool(rule: Rule, other: Rule) -> bool:
    return any(applies(other, t) for t in rule.tools) or any(applies(rule, t) for t in other.tools)


def edits_of(rules: list[Rule]) -> Iterator[tuple[Rule, Rule]]:
    """Each rule beside itself with one part of its condition left out, both ways round."""
    for rule in rules:
        parts = conjuncts(rule.condition)
        for at in range(len(parts)):
            edited = rule._replace(condition=all_of(*parts[:at], *parts[at + 1 :]))
            yield from ((rule, edited), (edited, rule))


def main() -> None:
    learned, rows = learned_rules(), []
    std = standard_rules()
    mixed = [pair for a in learned for b in std for pair in ((a, b), (b, a))]
    kinds = {
        f"{len(learned)} learned": list(permutations(learned, 2)),
        f"{len(std)} standard": list(permutations(std, 2)),
        "one of each": mixed,
        "a rule and its edit": list(edits_of([*learned, *std])),
    }
    for kind, pairs in kinds.items():
        pairs = [pair for pair in pairs if share_a_tool(*pair)]
        pairs = random.Random(0).sample(pairs, min(len(pairs), sizes(800, 20)))
        answers, times = Counter[str](), []
        for rule, other in pairs:
            start = time.process_time()
            answers[implication(rule, [other]).status] += 1
            times.append(time.process_time() - start)
        counts = len(pairs), answers["proved"], answers["unknown"]
        rows.append([kind, *counts, f"{statistics.median(times) * 1000:.1f}"])
    table(
        "Prover: unknown answers",
        "Does one rule cover another on the same tool? Unknown means that the prover could "
        "neither prove nor refute it.",
        ["Rules", "Pairs", "Proved", "Unknown", "Median ms"],
        rows,
    )


if __name__ == "__main__":
    main()
