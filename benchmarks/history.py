"""Rules that see the run, beside dogwood-py: the same rules, calls and verdicts."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks.report import ROOT, sizes, table
from scarc import Gate

ROUNDS = sizes(5, 1)
CALLS_A_ROUND = 2_000
LIVE_RUNS = sizes(10_000, 500)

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
CHOICES = {name: [one] for name, one in POLICIES.items()} | {"All four": [*POLICIES.values()]}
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


def dogwood_player(policies: list[Policy]) -> Callable[[list[Step]], list[bool]]:
    """For one run, as an authorizer holds one history. Making it is not timed."""
    from dogwood.native import NativeAuthorizer

    conditions = " ".join(f"when temporal {{ {one.dogwood} }}" for one in policies)
    source = f"""
        permit (principal, action == Shop::Action::"look", resource);
        permit (principal, action == Shop::Action::"act", resource) {conditions};"""
    decide = NativeAuthorizer(source, _SCHEMA).authorize_request
    agent, store = 'Shop::Agent::"a"', 'Shop::Store::"s"'
    return lambda run: [decide(f"Shop::Action::{t}", agent, store, a) != "Allow" for t, a in run]


def side_by_side(name: str, length: int) -> list[object]:
    gate, ours, theirs, blocked = gate_of(*CHOICES[name]), [], [], []
    play_scarc(gate, "warm", list(steps(100, -1)))
    for round in range(ROUNDS):
        seeds = range(round * CALLS_A_ROUND, (round + 1) * CALLS_A_ROUND, length)
        runs = {str(seed): list(steps(length, seed)) for seed in seeds}
        players = [dogwood_player(CHOICES[name]) for _ in runs]
        gc.collect()
        start = time.process_time()
        verdicts = [play_scarc(gate, *one) for one in runs.items()]
        middle = time.process_time()
        others = [play(run) for play, run in zip(players, runs.values(), strict=True)]
        ours.append((middle - start) / CALLS_A_ROUND * 1e6)
        theirs.append((time.process_time() - middle) / CALLS_A_ROUND * 1e6)
        assert verdicts == others
        blocked += [one for run in verdicts for one in run]
    times = [f"{median(one):,.1f}" for one in (ours, theirs)]
    share = f"{sum(blocked) / len(blocked):.0%}"
    return [name, f"{length:,}", share, *times, f"{median(theirs) / median(ours):.1f}"]


def late_in_a_run(name: str) -> list[object]:
    """Microseconds for the calls around the 100th of a run, and around the 10,000th."""
    gate, spent = gate_of(*CHOICES[name]), []
    for before in (50, 9_950):
        times = []
        for seed in range(3):
            run = list(steps(before + 100, seed))
            play_scarc(gate, f"{before} {seed}", run[:before])
            start = time.process_time()
            play_scarc(gate, f"{before} {seed}", run[before:])
            times.append((time.process_time() - start) / 100 * 1e6)
        spent.append(f"{median(times):.1f}")
    return [name, *spent]


def print_peak_megabytes() -> None:
    gate = gate_of(*POLICIES.values())
    for seed in range(LIVE_RUNS):
        play_scarc(gate, f"run {seed}", list(steps(100, seed)))
    with open("/proc/self/status") as status:
        print(next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) // 1024)


def main() -> None:
    table(
        "Rules that see the run",
        "CPU microseconds for `begin` and `finish` together, in memory, and for one decision of "
        f"dogwood-py, with equal verdicts. "
        f"The median of {ROUNDS} rounds of {CALLS_A_ROUND:,} calls.",
        ["Rule", "Calls in a run", "Blocked", "scarc", "dogwood-py", "Times faster"],
        [side_by_side(name, length) for length in (100, 1_000) for name in CHOICES],
    )
    command = [sys.executable, "-m", "benchmarks.history", "--memory", *sys.argv[1:]]
    megabytes = int(subprocess.check_output(command, cwd=ROOT))
    table(
        "Long runs",
        f"Microseconds a call. With all four rules, {LIVE_RUNS:,} live runs of 100 calls take "
        f"{megabytes} MB, the interpreter included.",
        ["Rule", "Around the 100th call", "Around the 10,000th"],
        map(late_in_a_run, POLICIES),
    )


if __name__ == "__main__":
    print_peak_megabytes() if "--memory" in sys.argv else main()
