"""Learning from real agents' logs, and replaying the rules on other runs."""

from benchmarks.report import DATA, sizes, table
from scarc import Gate, learn
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.traces.read import read_traces

TARGETS = {
    "browser": "25 or more prevented, 0 blocked",
    "airline": "those paid with a certificate, 0 blocked",
    "bash": "60 or more prevented, 5 blocked at most",
}


def row(name: str) -> list[object]:
    folder = DATA / "traces" / name
    learned = learn(read_traces(folder / "learn"))
    gate = Gate.from_source(learned.text)
    calls = list(read_traces(folder / "replay"))
    outcomes = [(call, gate.check(call.tool, call.args, EXAMPLE_CONTEXT)) for call in calls]
    failures = [verdict.blocked for call, verdict in outcomes if call.failed]
    successes = [verdict.blocked for call, verdict in outcomes if call.status == "ok"]
    shares = [f"{sum(found):,} of {len(found):,}" for found in (failures, successes)]
    return [name, len(learned.rules), *shares, TARGETS[name]]


def main() -> None:
    table(
        "Learning from real logs",
        "Rules are learned from one part of each public log and replayed on the other. A failure "
        "counts as prevented if the gate blocks it, also where a rule cannot read the script.",
        ["Log", "Rules", "Failures prevented", "Successes blocked", "Target"],
        map(row, sizes(list(TARGETS), ["browser", "airline"])),
    )


if __name__ == "__main__":
    main()
