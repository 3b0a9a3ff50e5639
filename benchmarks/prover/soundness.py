"""Random rule sets: does the plain model ever contradict the prover?"""

import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from benchmarks.report import sizes, table
from scarc.prover.budget import SECONDS
from scarc.prover.implication import Prover
from scarc.rules import evaluator
from scarc.rules.call import Request
from scarc.rules.model import Rule
from tests import random_history
from tests.plain_model import blocks
from tests.prover.random_edits import edited
from tests.random_rules import aimed_call, mutated, random_call, random_rule, random_rules

Finder = Callable[[random.Random, Rule, list[Rule]], list[Request]]

CALLS_PER_PROOF = 10
RUNS_PER_PROOF = 200
SECONDS_WITH_A_PAST = 0.15  # proofs are quick, and longer only finds more counterexamples
COLUMNS = {
    "proved": "Proved",
    "refuted": "Refuted",
    "unknown": "Unknown",
    "tried": "Proofs tried",
    "wrong": "Contradicted",
}


def blocked_calls(rng: random.Random, rule: Rule, others: list[Rule]) -> list[Request]:
    """Calls that the rule blocks, found without the prover."""
    starts = (random_call(rng, [rule, *others]) for _ in range(CALLS_PER_PROOF))
    calls = (aimed_call(rng, rule, start) for start in starts)
    return [call for call in calls if blocks(rule, call)]


def blocked_in_runs(rng: random.Random, rule: Rule, others: list[Rule]) -> list[Request]:
    """The plain model is slow on runs, so the evaluator picks a few, and any against the proof."""
    runs = (random_history.random_call(rng) for _ in range(RUNS_PER_PROOF))
    calls = [call for call in runs if evaluator.blocks(rule, call)]
    first, rest = calls[:CALLS_PER_PROOF], calls[CALLS_PER_PROOF:]
    against = [call for call in rest if not any(evaluator.blocks(one, call) for one in others)]
    return [call for call in (*first, *against) if blocks(rule, call)]


def trial(seed: int) -> Counter[str]:
    """One question about near rules, and an attempt to show that its answer is wrong."""
    rng = random.Random(seed)
    rule = random_rule(rng)
    others = [mutated(rng, rule) for _ in range(rng.choice([1, 1, 2]))]
    others += random_rules(rng, int(rng.random() < 0.25))
    return judged(rng, rule, others, blocked_calls)


def trial_with_a_past(seed: int) -> Counter[str]:
    """The same for a rule with filters, amounts or lists of the run, and edits of it."""
    rng = random.Random(seed)
    rule = random_history.random_rule(rng)
    others = [edited(rng, rule.condition) for _ in range(rng.choice([1, 1, 1, 2]))]
    edits = [rule._replace(condition=one) for one in others]
    return judged(rng, rule, edits, blocked_in_runs, SECONDS_WITH_A_PAST)


def judged(
    rng: random.Random, rule: Rule, others: list[Rule], find: Finder, seconds: float = SECONDS
) -> Counter[str]:
    if rng.random() < 0.5:
        rule, others[0] = others[0], rule
    answer = Prover(others).implication(rule, seconds=seconds)
    found = Counter[str]([answer.status])
    if call := answer.call:
        found["wrong"] += not blocks(rule, call) or any(blocks(other, call) for other in others)
    if answer.proved:
        calls = find(rng, rule, list(answer.by))
        if calls:
            found["tried"] += 1
        else:
            alone = Prover(()).implication(rule, seconds=seconds)
            calls = [alone.call] if alone.call and blocks(rule, alone.call) else []
            found["witness only" if calls else "never blocks" if alone.proved else "untried"] += 1
        found["blocked"] = len(calls)
        found["wrong"] += sum(not any(blocks(one, call) for one in answer.by) for call in calls)
    return found


def main() -> None:
    rows = []
    for name, one_trial, pairs in (
        ("One call", trial, sizes(1_000, 40, full=20_000)),
        ("With a past", trial_with_a_past, sizes(500, 20, full=100_000)),
    ):
        total = Counter[str]()
        with ProcessPoolExecutor() as workers:
            for found in workers.map(one_trial, range(pairs), chunksize=20):
                total.update(found)
        rows.append([name, *(f"{count:,}" for count in (pairs, *(total[key] for key in COLUMNS)))])
    table(
        "Prover: soundness",
        "Do random rules cover a similar one? The plain model runs each counterexample, and tries "
        "each proof on calls that the rule blocks, where any can be found. With a past, a "
        f"question gets only {SECONDS_WITH_A_PAST} s.",
        ["Rules", "Pairs", *COLUMNS.values()],
        rows,
    )


if __name__ == "__main__":
    main()
