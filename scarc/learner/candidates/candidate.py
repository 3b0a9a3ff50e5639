"""A candidate test, and the incident that candidates are drawn from.

A test's cost is its description length: few bits for what a careful person would write first,
many for what is probably chance. What it explains is taken off that: a name in the error, or a
feature so alarming that a rule without it would miss the point.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scarc.learner.failures.causes import Cause
from scarc.learner.failures.mentions import Mentions
from scarc.learner.search.table import Table
from scarc.rules.model import Predicate, Subject

NAMED_BONUS = 6.0  # the bonus of a value that the error repeats
NAMED_KEY_BONUS = 3.0  # and of an argument's name
FROM_PRIOR = "prior "  # begins a clue that does not come from the error

Clue = tuple[str, float]

_GENERATED = re.compile(
    r"(?<![a-z])(?=[a-f]{0,5}\d)[\da-f]{6,}(?![a-z])|"
    r"\d{3}|\d[a-zA-Z]+\d|\d[-_:/]\d|^\W?(?:[a-z]\d)?\d+$|^@[a-z]\d$|^(?=.*\d)[A-Z\d]{6,}$"
)


@dataclass(frozen=True)
class Candidate:
    predicate: Predicate
    bits: float
    slot: object  # two tests with one slot say the same thing, and do not go in one rule
    explains: tuple[Clue, ...] = ()
    parent: Candidate | None = None  # a test without which this one means nothing
    stands_alone: bool = True
    needle: str = ""  # text that is in every value that passes

    @cached_property
    def lineage(self) -> tuple[Candidate, ...]:
        return (*self.parent.lineage, self) if self.parent else (self,)

    @cached_property
    def bonus(self) -> float:
        return sum(bonus for _, bonus in self.explains)

    @property
    def net_bits(self) -> float:
        return sum(one.bits - one.bonus for one in self.lineage)

    @property
    def is_named(self) -> bool:
        return any(not clue.startswith(FROM_PRIOR) for clue, _ in self.explains)

    @property
    def is_only_named(self) -> bool:
        """The error names it, and nothing else speaks for it."""
        return self.is_named and not any(clue.startswith(FROM_PRIOR) for clue, _ in self.explains)


class Incident(NamedTuple):
    """One failure, among those of its group and the tool's successes."""

    cause: Cause
    mentions: Mentions
    table: Table
    group: int
    folders: tuple[str, str]  # `$cwd` and `$home`
    is_verdict: bool  # a person or a validator judged this very call

    @property
    def caution(self) -> float:
        """1 with no success to hold a rule back, falling towards 0 with many."""
        return 1 / (1 + (len(self.table.counts) / 40) ** 2)

    @property
    def is_mistake(self) -> bool:
        """The call was badly formed, as opposed to forbidden."""
        return self.cause in (Cause.INVALID, Cause.SYNTAX)

    def named_by_error(self, *values: str, bonus: float = NAMED_BONUS) -> tuple[Clue, ...]:
        return tuple((value.lower(), bonus) for value in values if self.mentions.names(value))

    def key_named_by_error(self, subject: Subject) -> tuple[Clue, ...]:
        key = last_key(subject)
        return ((f"key {key}", NAMED_KEY_BONUS),) if self.mentions.names_key(key) else ()

    def rarity(self, subject: Subject) -> float:
        """Where successes keep bringing new values, one more new value is no sign of anything."""
        return 8 * self.table.column(subject).novelty


def prior_bonus(about: str, bonus: float) -> tuple[Clue, ...]:
    return ((FROM_PRIOR + about, bonus),)


def last_key(subject: Subject) -> str:
    keys = [step for step in subject.steps if isinstance(step, str)]
    return keys[-1] if keys else getattr(subject.root, "name", "")


def looks_generated(value: str) -> bool:
    """Like an id, a hash or a date."""
    return _GENERATED.search(value) is not None
