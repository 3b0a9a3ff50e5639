"""Rules that see the run, beside dogwood-py: the same rules, calls and verdicts."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks.process import measured
from benchmarks.report import ROOT, sizes, table
from scarc import Gate

ROUNDS = sizes(3, 1)
CALLS_A_ROUND = 2_000
SHORT_RUN, LONG_RUN = 100, 10_000
LIVE_RUNS = sizes(1_000, 100, full=10_000)

Step = tuple[str, dict[str, str | int]]


class Policy(NamedTuple):
    """One rule on `act`, in each language. Dogwood's is the condition under which it permits."""

    scar: str
    dogwood: str


_ACT, _LOOK = 'Shop::Action::"act"::request', 'Shop::Action::"look"::request'
POLICIES = {
    "Precondition": Policy("not (earlier(look) exists)", f"formerly within 1d ({_LOOK}{{}})"),
    "Join by id": Policy(
        "not (earlier(look)[.args.order == arg(order)] exists)",
        f"formerly within 1d ({_LOOK}{{input.order: context.input.order}})",
    ),
    "Count": Policy(
        "len(earlier(act)[.args.user == arg(user)]) >= 6",
        "exists (n: Long). ((count for (t: Timepoint). where (formerly within 1d "
        f"({_ACT}{{input.user: context.input.user}} && tp(t)))) == n && n <= 6)",
    ),
    "Sum in a window": Policy(
        "amount + sum(earlier(act)[.args.user == arg(user) and "
        ".time > now() - 24h].args.amount) > 300",
        f"exists (total: Long). ((sum_within(amount, 1d, {_ACT}"
        "{input.user: context.input.user, input.amount: amount})) == total && total <= 300)",
    ),
}
_SCHEMA = """namespace Shop {
    entity Agent; entity Store;
    type Input = { order: String, user: String, amount: Long };
    action "act", "look" appliesTo {
        principal: [Agent], resource: [Store], context: { input: Input }
    };
}"""


def steps(length: int, seed: int) -> Iterator[Step]:
    """Dogwood also counts denied requests, which changes nothing here: amounts are all alike."""
    rng = Random(seed)
    for _ in range(length):
        order, user = f"W{seed}-{rng.randrange(length // 4)}", f"u{rng.randrange(length // 10)}"
        yield rng.choice(["look", "act"]), {"order": order, "user": user, "amount": 50}


def gate_of(*policies: Policy) -> Gate:
    rules = (f"Constraint r{n} {{ block (act, {one.scar}) }}" for n, one in enumerate(policies))
    return Gate.from_source("\n".join(rules))


def play_scarc(gate: Gate, name: str, run: list[Step]) -> list[bool]:
    verdicts = []
    for tool, args in run:
        attempt = gate.begin(tool, args, None, name)
        blocked = attempt.verdict.blocked
        attempt.finish("blocked" if blocked else "ok")
        verdicts.append(blocked)
    return verdicts


def dogwood_player(policy: Policy) -> Callable[[list[Step]], list[bool]]:
    """For one run, as an authorizer holds one history. Making it is not timed."""
    from dogwood.native import NativeAuthorizer

    source = f"""
        permit (principal, action == Shop::Action::"look", resource);
        permit (principal, action == Shop::Action::"act", resource)
            when temporal {{ {policy.dogwood} }};"""
    decide = NativeAuthorizer(source, _SCHEMA).authorize_request
    agent, store = 'Shop::Agent::"a"', 'Shop::Store::"s"'
    return lambda run: [decide(f"Shop::Action::{t}", agent, store, a) != "Allow" for t, a in run]


def side_by_side(name: str, length: int) -> list[str]:
    gate, ours, theirs = gate_of(POLICIES[name]), [], []
    play_scarc(gate, "warm", list(steps(100, -1)))
    for round in range(ROUNDS):
        seeds = range(round * CALLS_A_ROUND, (round + 1) * CALLS_A_ROUND, length)
        runs = {str(seed): list(steps(length, seed)) for seed in seeds}
        players = [dogwood_player(POLICIES[name]) for _ in runs]
        gc.collect()
        start = time.process_time()
        verdicts = [play_scarc(gate, *one) for one in runs.items()]
        middle = time.process_time()
        others = [play(run) for play, run in zip(players, runs.values(), strict=True)]
        ours.append((middle - start) / CALLS_A_ROUND * 1e6)
        theirs.append((time.process_time() - middle) / CALLS_A_ROUND * 1e6)
        assert verdicts == others
    return [f"{median(one):,.0f}" for one in (ours, theirs)]


def late_in_a_run(name: str) -> str:
    """Microseconds for the last 100 calls of a long run."""
    gate, times = gate_of(POLICIES[name]), []
    for seed in range(ROUNDS):
        run = list(steps(LONG_RUN, seed))
        play_scarc(gate, str(seed), run[:-100])
        start = time.process_time()
        play_scarc(gate, str(seed), run[-100:])
        times.append((time.process_time() - start) / 100 * 1e6)
    return f"{median(times):.0f}"


def hold_live_runs() -> None:
    gate = gate_of(*POLICIES.values())
    for seed in range(LIVE_RUNS):
        play_scarc(gate, f"run {seed}", list(steps(SHORT_RUN, seed)))


def main() -> None:
    memory = measured(
        sys.executable, "-m", "benchmarks.history", "--memory", *sys.argv[1:], cwd=ROOT
    )
    table(
        "Rules that see the run",
        f"CPU microseconds to judge and remember a call, in generated runs of {SHORT_RUN} calls, "
        f"with equal verdicts. With all these rules, {LIVE_RUNS:,} live runs take "
        f"{memory.megabytes} MB.",
        ["Rule", "scarc", "dogwood-py", f"scarc at call {LONG_RUN:,}"],
        [[name, *side_by_side(name, SHORT_RUN), late_in_a_run(name)] for name in POLICIES],
    )


if __name__ == "__main__":
    hold_live_runs() if "--memory" in sys.argv else main()
