"""Learning from real agents' logs, and replaying the rules on other runs."""

from collections import Counter
from collections.abc import Sequence

from benchmarks.report import DATA, sizes, table
from scarc import Call, learn
from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.rules.model import Rule
from scarc.traces.read import read_traces

TARGETS = {
    "coding": "1 success at most",
    "bash": "25 failures, 1 success at most",
    "browser": "25 failures, 1 success at most",
    "airline": "those paid with a certificate",
}
RUNS_BETWEEN_LESSONS = 15


def calls_of(name: str, part: str) -> list[Call]:
    return list(read_traces(DATA / "traces" / name / part))


def matched(rules: Sequence[Rule], calls: Sequence[Call]) -> Counter[str]:
    """The failures and successes that the rules surely match, and the false rules."""
    matcher = Matcher(rules)
    playback, found, false = Playback(matcher), Counter[str](), set[str]()
    for call in calls:
        request, past = playback.see(call)
        names = [rule.name for rule, outcome in matcher.matching(request, past) if outcome is True]
        playback.add(call, past)
        if names:
            found["failures" if call.failed else call.status] += 1
            false.update(names if call.status == "ok" else ())
    return found + Counter({"false rules": len(false)})


def row(name: str, rules: int, found: Counter[str], target: str) -> list[object]:
    return [name, rules, found["failures"], found["ok"], found["false rules"], target]


def split(name: str) -> list[object]:
    rules = [rule for rule in learn(calls_of(name, "learn")).rules if rule.enforced]
    return row(name, len(rules), matched(rules, calls_of(name, "replay")), TARGETS[name])


def in_order(name: str) -> list[object]:
    runs: dict[str, list[Call]] = {}
    for call in calls_of(name, "learn") + calls_of(name, "replay"):
        runs.setdefault(call.run, []).append(call)
    ordered, found = list(runs.values()), Counter[str]()
    rules: list[Rule] = []
    for at in range(RUNS_BETWEEN_LESSONS, len(ordered), RUNS_BETWEEN_LESSONS):
        rules = learn(call for run in ordered[:at] for call in run).rules
        found += matched(rules, [c for run in ordered[at : at + RUNS_BETWEEN_LESSONS] for c in run])
    return row(f"{name}, in order", len(rules), found, "20 failures, 5 successes at most")


def main() -> None:
    table(
        "Learning from real logs",
        "Enforced rules are learned from one part of each public log and replayed on the other. "
        f"In order, they are learned anew every {RUNS_BETWEEN_LESSONS} runs from all earlier runs, "
        "and warnings count too. Only decided matches count.",
        ["Log", "Rules", "Failures matched", "Successes matched", "False rules", "Target"],
        [
            *map(split, sizes(list(TARGETS), ["browser", "airline"])),
            *map(in_order, sizes(["coding"], [])),
        ],
    )


if __name__ == "__main__":
    main()
