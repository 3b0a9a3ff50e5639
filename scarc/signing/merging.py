"""What the next generation takes from a second bundle: one of `--merge`, or of a git conflict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scarc.signing.inheritance import Succession, by_id, revoked
from scarc.trust.bundle import Bundle
from scarc.trust.entry import Entry
from scarc.trust.generation import Draft
from scarc.trust.history import PURGE_NOTE, history_of
from scarc.trust.revocation import NO_TRIALS, Statement
from scarc.trust.standing import is_protected, standing_in_revocation


class Withdrawal(NamedTuple):
    """A rule of the bundle `side`, which a statement that it has not seen revokes."""

    entry: Entry
    statement: Statement
    side: Bundle


def parent_first(sides: Sequence[Bundle]) -> list[Bundle]:
    """The same whichever branch was merged into which. Only the parent's history goes on."""

    def rank(side: Bundle) -> tuple[int, int, str]:
        purges = (event.time for event in history_of(side) if event.note.startswith(PURGE_NOTE))
        return max(purges, default=0), side.generation, side.digest

    return sorted(sides, key=rank, reverse=True)


def take_in(other: Bundle, succession: Succession, draft: Draft) -> None:
    """The union, less what was revoked after `other` was signed: an old copy revives nothing."""
    later = (one for one in _withdrawals(other, draft) if _is_later(one))
    withdrawn = {one.entry.id for one in later}
    for entry in other.entries.values():
        if entry.id not in withdrawn and not succession.holds(entry):
            succession.keep(entry, "merged")


class Conflict:
    """Two bundles that are both parents of the next. The source is taken to be merged already.

    `inherited` are the rules that neither side has revoked, and `one_sided` the ids of those that
    only one side has.
    """

    def __init__(self, sides: Sequence[Bundle], succession: Succession, draft: Draft) -> None:
        self._succession, self._draft = succession, draft
        self._withdrawn: list[Withdrawal] = []
        standing: list[Entry] = []
        for side in sides:
            found = sorted(_withdrawals(side, draft), key=lambda one: one.statement.generation)
            latest = {one.entry.id: one for one in found if not succession.holds(one.entry)}
            self._withdrawn += latest.values()
            standing += (entry for key, entry in side.entries.items() if key not in latest)
        self.inherited = list(by_id(standing).values())
        self.one_sided = sides[0].entries.keys() ^ sides[1].entries.keys()

    def apply_revocations(self) -> list[Entry]:
        """Gives the rules that go. Call it once the next generation's other rules are settled.

        A gate counts a revocation only if it is later than its last sight of the rule, so one from
        a branch with fewer generations is issued again. For an L2 or L3 rule, that takes an admin.
        """
        gone = []
        for withdrawal in self._withdrawn:
            entry, statement, _ = withdrawal
            if is_protected(entry.rule) and not _is_later(withdrawal):
                if not self._draft.is_admin:
                    self._succession.keep(entry, "kept")
                    continue
                named = next(one for one in statement.rules if one.id == entry.id)
                again = revoked(entry, self._heirs(entry.id))._replace(name=named.name)
                self._draft.revoke([again], statement.why)
            gone.append(entry)
        return gone

    def _heirs(self, identity: str) -> list[Entry]:
        """The rules that now stand where this one did, through any chain of revocations."""
        heirs_of: dict[str, list[str]] = {}
        for statement, _ in self._draft.statements():
            for rule in statement.rules:
                heirs_of.setdefault(rule.id, []).extend(rule.heirs)
        entries, chain = self._succession.entries, [identity]
        for key in chain:
            chain += [heir for heir in dict.fromkeys(heirs_of.get(key, ())) if heir not in chain]
        return [entries[key] for key in chain if key in entries]


def record_removals(other: Bundle, succession: Succession, draft: Draft) -> None:
    """Names the L0 and L1 rules that `other`'s gates may hold, and that the parent never removed.

    `other`'s history is not kept, and a gate refuses a bundle that lacks a rule with no record.
    """
    parent = draft.parent
    leaving = parent.entries.keys() - succession.entries.keys() if parent else ()
    recorded = dict.fromkeys(leaving, draft.generation)
    known_as: dict[str, str] = {}  # a purge may have changed the name
    for event in history_of(parent) if parent else ():
        recorded |= {key: max(event.generation, recorded.get(key, 0)) for key in event.before}
    for statement, _ in draft.statements():
        for rule in statement.rules:
            recorded[rule.id] = max(statement.generation, recorded.get(rule.id, 0))
            known_as[rule.id] = rule.name
    held_until = [(event.before, event.generation) for event in history_of(other)]
    removed = {
        key: revoked(entry)._replace(name=known_as.get(key, entry.rule.name))
        for entries, until in [*held_until, (other.entries, other.generation + 1)]
        for key, entry in entries.items()
        if entry.rule.enforced
        and not is_protected(entry.rule)
        and recorded.get(key, 0) < until
        and not succession.holds(entry)
    }
    draft.revoke(removed.values(), "removed on one side of a merge", NO_TRIALS)


def _withdrawals(side: Bundle, draft: Draft) -> Iterator[Withdrawal]:
    seen = {one.statement.effect() for one in side.revocations}
    for statement, by_admin in draft.statements():
        if statement.effect() not in seen and {*side.lineages} <= {*statement.lineages}:
            for rule in statement.rules:
                entry = side.entries.get(rule.id)
                if (
                    entry
                    and rule.standing.meets(standing_in_revocation(entry.rule))
                    and (by_admin or not is_protected(entry.rule))
                ):
                    yield Withdrawal(entry, statement, side)


def _is_later(withdrawal: Withdrawal) -> bool:
    return withdrawal.statement.generation > withdrawal.side.generation
