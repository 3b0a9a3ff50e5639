"""Random rule sets: does the evaluator ever contradict the prover?"""

import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.report import sizes, table
from scarc.prover.implication import implication
from scarc.rules.evaluator import blocks
from tests.random_rules import mutated, random_call, random_rule, random_rules

CALLS_PER_PROOF = 20


def trial(seed: int) -> Counter[str]:
    """One question about near rules, and an attempt to show that its answer is wrong."""
    rng = random.Random(seed)
    rule = random_rule(rng)
    others = [mutated(rng, rule) for _ in range(rng.choice([1, 1, 2]))]
    others += random_rules(rng, int(rng.random() < 0.25))
    if rng.random() < 0.5:
        rule, others[0] = others[0], rule
    answer = implication(rule, others)
    found = Counter[str]([answer.status])
    if call := answer.call:
        found["wrong"] += not blocks(rule, call) or any(blocks(other, call) for other in others)
    for _ in range(CALLS_PER_PROOF * answer.proved):
        call = random_call(rng, [rule, *others])
        call = call._replace(tool=rng.choice(rule.tools or [call.tool]))
        if blocks(rule, call):
            found["blocked"] += 1
            found["wrong"] += not any(blocks(other, call) for other in answer.by)
    return found


def main() -> None:
    pairs = sizes(100_000, 1_000)
    total = Counter[str]()
    with ProcessPoolExecutor() as workers:
        for found in workers.map(trial, range(pairs), chunksize=100):
            total.update(found)
    table(
        "Prover: soundness",
        "A random rule over the whole language against a set of near and random rules. Each proof "
        f"is tried on {CALLS_PER_PROOF} random and edge calls, and each counterexample is run.",
        ["Pairs", "Proved", "Refuted", "Unknown", "Blocked calls tried", "Contradicted (target 0)"],
        [
            [
                f"{count:,}"
                for count in (
                    pairs,
                    *(total[key] for key in ("proved", "refuted", "unknown", "blocked", "wrong")),
                )
            ]
        ],
    )


if __name__ == "__main__":
    main()
