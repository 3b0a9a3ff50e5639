"""Which of a parent's rules the next generation must still hold, and which may go. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from scarc.prover.budget import Budget
from scarc.rules.call import Request
from scarc.rules.model import Rule, is_as_strong
from scarc.trust.entry import Entry, Held
from scarc.trust.revocation import Revoked
from scarc.trust.standing import is_protected, standing_in_revocation, standing_of

if TYPE_CHECKING:
    from scarc.checker.library import Examples
    from scarc.prover.implication import Prover

Fate: TypeAlias = Literal["covered", "unblocked", "unproved", "lowered"]

FROM_ELSEWHERE: tuple[Held, ...] = ("merged", "restored")


class Departure(NamedTuple):
    """A rule of the parent that the source no longer holds as firmly.

    It is `covered` by the rules `by`; or `unblocked`, as `call` shows, which `is_asked` about at
    most; or the prover cannot tell; or it is `lowered`: it all stays blocked, but at a lower risk.
    """

    entry: Entry
    fate: Fate
    by: tuple[Entry, ...] = ()
    call: Request | None = None
    is_asked: bool = False


def joined(first: Entry, second: Entry) -> Entry:
    """Two entries with one id as one, which is as firm as each that is enforced."""
    if not is_as_strong(first.rule.mode, second.rule.mode):
        first, second = second, first
    risk = max(first.rule.risk, second.rule.risk) if second.rule.enforced else first.rule.risk
    return first._replace(rule=first.rule._replace(risk=risk))


def by_id(entries: Iterable[Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in entries:
        found[entry.id] = joined(found[entry.id], entry) if entry.id in found else entry
    return found


class Succession:
    """The rules of the next generation. They begin as the source's."""

    def __init__(self, source: Iterable[Entry], examples: Examples | None = None) -> None:
        self.entries = by_id(source)
        self._examples = examples or {}

    def holds(self, old: Entry) -> bool:
        """Whether the same rule is still there. Only the risk of an L0 or L1 rule may fall."""
        new = self.entries.get(old.id)
        if new is None or not is_as_strong(new.rule.mode, old.rule.mode):
            return False
        return not is_protected(old.rule) or new.rule.risk >= old.rule.risk

    def keep(self, old: Entry, held: Held) -> None:
        new = self.entries.get(old.id)
        self.entries[old.id] = (joined(new, old) if new else old)._replace(held=held)

    def departures(self, missing: Iterable[Entry]) -> Iterator[Departure]:
        """Judged against the rules as they are at the first proof: keep none until the last."""
        missing = list(missing)
        budget = Budget(len(missing))
        return (self._departure(old, budget.next_question()) for old in missing)

    def _departure(self, old: Entry, seconds: float) -> Departure:
        rule = old.rule
        new = self.entries.get(old.id)
        if new and is_as_strong(new.rule.mode, rule.mode):
            return Departure(old, "lowered")

        def counts(other: Rule) -> bool:
            return is_as_strong(other.mode, rule.mode)

        for call in self._examples.get(rule.name, ()):
            if self._prover.is_counterexample(call, rule, counts):
                return self._unblocked(old, call)
        answer = self._prover.implication(rule, counts, seconds=seconds)
        if not answer.proved:
            return self._unblocked(old, answer.call) if answer.call else Departure(old, "unproved")
        # Covered by a rule that an operator could revoke, it would be as good as gone.
        if is_protected(rule) and any(other.risk < rule.risk for other in answer.by):
            owed = standing_of(rule)
            answer = self._prover.implication(
                rule, lambda other: standing_of(other).meets(owed), seconds=seconds
            )
        if not answer.proved:
            return Departure(old, "lowered")
        return Departure(old, "covered", tuple(self._enforced[other] for other in answer.by))

    def _unblocked(self, old: Entry, call: Request) -> Departure:
        return Departure(old, "unblocked", call=call, is_asked=any(self._prover.blockers(call)))

    def revoked(self, departure: Departure) -> Revoked:
        """Its heirs are the rules that cover it, and what is left under its id or its name."""
        old = departure.entry
        left = [self.entries.get(old.id), self._named.get(old.rule.name)]
        return revoked(old, [*departure.by, *filter(None, left)])

    @cached_property
    def _named(self) -> dict[str, Entry]:
        return {entry.rule.name: entry for entry in self.entries.values() if not entry.held}

    @cached_property
    def _enforced(self) -> dict[Rule, Entry]:
        return {entry.rule: entry for entry in self.entries.values() if entry.rule.enforced}

    @cached_property
    def _prover(self) -> Prover:
        from scarc.prover.implication import Prover

        return Prover(list(self._enforced))


def revoked(old: Entry, heirs: Iterable[Entry] = ()) -> Revoked:
    standings = {heir.id: standing_of(heir.rule) for heir in heirs if is_protected(heir.rule)}
    return Revoked(old.id, old.rule.name, standing_in_revocation(old.rule), standings)
