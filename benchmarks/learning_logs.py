"""Learning from real agents' logs, and replaying the rules on other runs."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from benchmarks.report import DATA, sizes, table
from scarc import Call, learn
from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.rules.model import Rule
from scarc.rules.notation import predicate_text, tools_text
from scarc.traces.read import read_traces

LOGS = sizes(["coding", "bash", "browser", "airline"], ["browser", "airline"])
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


def row(name: str, rules: int, found: Counter[str], calls: Sequence[Call]) -> list[object]:
    failures = f"{found['failures']} of {sum(1 for call in calls if call.failed):,}"
    successes = f"{found['ok']} of {sum(1 for call in calls if call.status == 'ok'):,}"
    return [name, rules, failures, successes, found["false rules"]]


@cache
def enforced_rules(name: str) -> list[Rule]:
    return [rule for rule in learn(calls_of(name, "learn")).rules if rule.enforced]


def split(name: str) -> list[object]:
    rules, later = enforced_rules(name), calls_of(name, "replay")
    return row(name, len(rules), matched(rules, later), later)


def best_rule(name: str) -> str:
    later = calls_of(name, "replay")
    best = max(enforced_rules(name), key=lambda rule: matched([rule], later)["failures"])
    return f"// {name}\nblock ({tools_text(best)}, {predicate_text(best.condition)})"


def in_order(name: str) -> list[object]:
    runs: dict[str, list[Call]] = {}
    for call in calls_of(name, "learn") + calls_of(name, "replay"):
        runs.setdefault(call.run, []).append(call)
    ordered, found = list(runs.values()), Counter[str]()
    rules: list[Rule] = []
    for at in range(RUNS_BETWEEN_LESSONS, len(ordered), RUNS_BETWEEN_LESSONS):
        rules = learn(call for run in ordered[:at] for call in run).rules
        found += matched(rules, [c for run in ordered[at : at + RUNS_BETWEEN_LESSONS] for c in run])
    later = [call for run in ordered[RUNS_BETWEEN_LESSONS:] for call in run]
    return row(f"{name}, in order", len(rules), found, later)


def main() -> None:
    table(
        "Learning from real logs",
        "Enforced rules are learned from one part of each public log and replayed on the other. "
        f"In order, rules are relearned every {RUNS_BETWEEN_LESSONS} runs, and warnings count too. "
        "Matches that a rule cannot decide are left out.",
        ["Log", "Rules", "Failures matched", "Successes matched", "False rules"],
        [
            *map(split, LOGS),
            *map(in_order, sizes(["coding"], [])),
        ],
    )
    rules = "\n".join(best_rule(name) for name in LOGS if enforced_rules(name))
    print(f"From each log, the rule that matched most failures:\n\n```text\n{rules}\n```\n")


if __name__ == "__main__":
    main()
