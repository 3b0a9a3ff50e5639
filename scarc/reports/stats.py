"""Which rules fired, from a gate's records."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from scarc.rules.call import Call
from scarc.rules.model import Rule
from scarc.rules.values import Json
from scarc.traces.decoding import moment_of


@dataclass
class Firings:
    """How the calls that one rule matched ended. Only a shadow or `ask` rule lets any run."""

    statuses: Counter[str] = field(default_factory=Counter)
    last: datetime | None = None

    @property
    def count(self) -> int:
        return self.statuses.total()

    @property
    def failed(self) -> int:
        return self.statuses["failure"] + self.statuses["refused"]


@dataclass
class Stats:
    modes: dict[str, str]  # of the rules that are in force
    calls: int = 0
    blocked: int = 0
    by_rule: dict[str, Firings] = field(default_factory=dict)
    generations: set[int] = field(default_factory=set)

    def fired(self) -> list[tuple[str, Firings]]:
        return sorted(self.by_rule.items(), key=lambda pair: (-pair[1].count, pair[0]))

    def never_fired(self) -> list[str]:
        return [name for name in self.modes if name not in self.by_rule]

    def as_json(self) -> dict[str, Json]:
        return {
            "calls": self.calls,
            "blocked": self.blocked,
            "generations": sorted(self.generations),
            "rules": [
                {
                    "name": name,
                    "mode": self.modes.get(name),
                    "fired": firings.count,
                    "blocked": firings.statuses["blocked"],
                    "failed": firings.failed,
                    "succeeded": firings.statuses["ok"],
                    "last": firings.last and firings.last.isoformat().replace("+00:00", "Z"),
                }
                for name, firings in self.fired()
            ],
            "never_fired": self.never_fired(),
        }


def stats(calls: Iterable[Call], rules: Iterable[Rule] = ()) -> Stats:
    result = Stats({rule.name: rule.mode for rule in rules if rule.mode != "off"})
    for call in calls:
        result.calls += 1
        result.blocked += call.status == "blocked"
        if call.generation is not None:
            result.generations.add(call.generation)
        for name in call.rules:
            firings = result.by_rule.get(name) or result.by_rule.setdefault(name, Firings())
            firings.statuses[call.status] += 1
            moment = moment_of(call.time)
            if moment and (firings.last is None or moment > firings.last):
                firings.last = moment
    return result
