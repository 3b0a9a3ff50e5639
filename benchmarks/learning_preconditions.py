"""The learner on made-up services whose refusals one call's constants cannot explain.

`--each` adds a row for each service.
"""

import sys
from collections.abc import Callable, Iterator
from random import Random
from statistics import mean

import scarc
from benchmarks.learning import Shares, average
from benchmarks.report import sizes, table
from scarc.rules.values import Json

Call = dict[str, Json]
World = Callable[[Random, bool], Iterator[Call]]
WORDS = "amber birch cedar delta ember fjord grove heath inlet juniper kelp larch".split()


def worked(tool: str, args: Call, result: Json = "done") -> Call:
    return {"tool": tool, "args": args, "status": "ok", "result": result}


def refused(tool: str, args: Call, error: str) -> Call:
    return {"tool": tool, "args": args, "status": "failure", "error": error, "policy": True}


def outcome(is_refused: bool, tool: str, args: Call, error: str) -> Call:
    return refused(tool, args, error) if is_refused else worked(tool, args)


def ident(rng: Random, prefix: str) -> str:
    return f"{prefix}-{rng.randrange(10**5, 10**6)}"


def ticket_status(rng: Random, careless: bool) -> Iterator[Call]:
    for number in range(rng.randint(2, 4)):
        status = rng.choice(
            ["open", "waiting", "escalated"] + ["resolved"] * (0 if careless and number == 0 else 4)
        )
        ticket = {
            "ticket_id": ident(rng, "T"),
            "status": status,
            "priority": rng.randint(1, 4),
            "team": rng.choice(WORDS[:4]),
        }
        yield worked("get_ticket", {"ticket_id": ticket["ticket_id"]}, ticket)
        if status == "resolved" or (careless and number == 0):
            yield outcome(
                status != "resolved",
                "close_ticket",
                {"ticket_id": ticket["ticket_id"], "notify": rng.random() < 0.5},
                "Error: this ticket cannot be closed",
            )


def read_first(rng: Random, careless: bool) -> Iterator[Call]:
    paths = [f"{rng.choice(WORDS)}/{ident(rng, 'page')}.md" for _ in range(rng.randint(2, 5))]
    for path in paths[1 if careless else 0 :]:
        yield worked("open_page", {"page": path}, " ".join(rng.sample(WORDS, 5)))
    for path in rng.sample(paths, len(paths)):
        yield outcome(
            careless and path == paths[0],
            "save_page",
            {"page": path, "text": " ".join(rng.sample(WORDS, 4))},
            "Error: no base revision for this edit",
        )


def only_once(rng: Random, careless: bool) -> Iterator[Call]:
    invoices = [ident(rng, "INV") for _ in range(rng.randint(1, 4))]
    for number, invoice in enumerate(invoices + [rng.choice(invoices)][: 1 if careless else 0]):
        yield outcome(
            number >= len(invoices),
            "send_invoice",
            {"invoice": invoice, "language": rng.choice(["en", "de", "fr"])},
            f"409 {invoice} was already sent",
        )


def quota(rng: Random, careless: bool) -> Iterator[Call]:
    for number in range(6 if careless else rng.randint(1, 5)):
        yield outcome(
            number >= 5,
            "premium_search",
            {"query": " ".join(rng.sample(WORDS, 3))},
            "This conversation has used its 5 premium searches.",
        )


def same_account(rng: Random, careless: bool) -> Iterator[Call]:
    accounts = [ident(rng, "AC") for _ in range(3)]
    for number in range(3):
        source, target = rng.sample(accounts, 2)
        is_slip = careless and number == 0
        yield outcome(
            is_slip,
            "transfer",
            {
                "source": source,
                "target": source if is_slip else target,
                "amount": rng.randint(1, 900),
            },
            "Error: transfer rejected (code 17)",
        )


def within_balance(rng: Random, careless: bool) -> Iterator[Call]:
    for number in range(2):
        card, balance = ident(rng, "GC"), rng.randint(20, 400)
        yield worked(
            "get_card",
            {"card": card},
            {"card": card, "balance": balance, "issued": rng.randint(2019, 2026)},
        )
        amount = (
            balance + rng.randint(1, 60) if careless and number == 0 else rng.randint(1, balance)
        )
        yield outcome(
            amount > balance,
            "charge",
            {"card": card, "amount": amount},
            "Error: not enough balance",
        )


def only_noise(rng: Random, careless: bool) -> Iterator[Call]:
    for _ in range(3):
        job = {"job": ident(rng, "J"), "queue": rng.choice(WORDS[:3]), "retries": rng.randint(0, 3)}
        yield worked("get_job", {"job": job["job"]}, job)
        call = worked("restart_job", {"job": job["job"]})
        yield (
            call
            if rng.random() > 0.05
            else {
                "tool": "restart_job",
                "args": call["args"],
                "status": "failure",
                "error": "Error: the job cannot be restarted",
            }
        )


WORLDS: list[World] = [
    ticket_status,
    read_first,
    only_once,
    quota,
    same_account,
    within_balance,
    only_noise,
]


def run_of(world: World, rng: Random, careless: bool) -> list[Call]:
    name, calls = ident(rng, "run"), list(world(rng, careless))
    for _ in range(rng.randint(0, 2)):
        args = {"name": f"{rng.choice(WORDS)} {rng.choice(WORDS)}"}
        lookup = worked(
            "find_contact",
            args,
            {"contact": ident(rng, "C"), "status": rng.choice(["active", "away"])},
        )
        missing = {
            "tool": "find_contact",
            "args": args,
            "status": "failure",
            "error": rng.choice(["Error: no such contact", "upstream timed out"]),
        }
        calls.insert(rng.randrange(len(calls) + 1), missing if rng.random() < 0.15 else lookup)
    return [call | {"run": name} for call in calls]


def trial(world: World, shots: int, seed: int) -> Shares:
    rng = Random(f"{world.__name__} {shots} {seed}")
    runs = [
        run_of(world, rng, careless)
        for careless in rng.sample([True] * shots + [False] * 60, shots + 60)
    ]
    learned = scarc.learn(
        [
            {key: value for key, value in call.items() if key != "policy"}
            for run in runs
            for call in run
        ]
    )
    gate = scarc.Gate.from_source(learned.text)
    caught, false = [], []
    for number in range(200):
        for call in run_of(world, rng, number % 3 == 0):
            attempt = gate.begin(call["tool"], call["args"], run=call["run"])
            if call.get("policy"):
                caught.append(attempt.verdict.blocked)
            elif call["status"] == "ok":
                false.append(attempt.verdict.blocked)
            if not attempt.verdict.blocked:
                attempt.finish(call["status"], call.get("error", ""), result=call.get("result"))
    return mean(caught) if caught else None, mean(false), 1.0 if any(false) else 0.0


def main() -> None:
    rows = []
    for shots in sizes([3, 10], [3]):
        found = {
            w.__name__: [trial(w, shots, seed) for seed in sizes([0, 1, 2], [0])] for w in WORLDS
        }
        if "--each" in sys.argv:
            rows += [[name.replace("_", " "), shots, *average(one)] for name, one in found.items()]
        every = [one for trials in found.values() for one in trials]
        rows.append([f"all {len(WORLDS)}", shots, *average(every)])
    table(
        "Hidden preconditions",
        "Made-up services refuse a call for what came before it, or for how its values relate; "
        "one fails only at random. Enforced rules are scored on new runs.",
        ["Services", "Refusals", "Caught", "False blocks", "False rule"],
        rows,
    )


if __name__ == "__main__":
    main()
