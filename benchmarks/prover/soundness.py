"""Random rule sets: does the plain model ever contradict the prover?"""

import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.report import sizes, table
from scarc.prover.implication import implication
from scarc.rules.call import Request
from scarc.rules.model import Rule
from tests.plain_model import blocks
from tests.random_rules import aimed_call, mutated, random_call, random_rule, random_rules

CALLS_PER_PROOF = 10
COLUMNS = {
    "proved": "Proved",
    "refuted": "Refuted",
    "unknown": "Unknown",
    "blocked": "Blocked calls tried",
    "never blocks": "Proofs about a rule that never blocks",
    "witness only": "Proofs tried only on the prover's own call",
    "untried": "Proofs with no blocked call",
    "wrong": "Contradicted (target 0)",
}


def blocked_calls(rng: random.Random, rule: Rule, others: list[Rule]) -> list[Request]:
    """Calls that the rule blocks, found without the prover."""
    starts = (random_call(rng, [rule, *others]) for _ in range(CALLS_PER_PROOF))
    calls = (aimed_call(rng, rule, start) for start in starts)
    return [call for call in calls if blocks(rule, call)]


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
    if answer.proved:
        calls = blocked_calls(rng, rule, others)
        if not calls:
            alone = implication(rule, [])
            calls = [alone.call] if alone.call and blocks(rule, alone.call) else []
            found["witness only" if calls else "never blocks" if alone.proved else "untried"] += 1
        found["blocked"] = len(calls)
        found["wrong"] += sum(not any(blocks(one, call) for one in answer.by) for call in calls)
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
        f"is tried on {CALLS_PER_PROOF} calls aimed at the rule, and each counterexample is run, "
        "in the plain model of the language.",
        ["Pairs", *COLUMNS.values()],
        [[f"{count:,}" for count in (pairs, *(total[key] for key in COLUMNS))]],
    )


if __name__ == "__main__":
    main()
