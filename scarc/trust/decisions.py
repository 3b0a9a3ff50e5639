"""Whether a gate may move to a bundle. No I/O, and no prover; each check says what it prevents.

The bundle is already known to be signed by a trusted key, which may be a hostile operator's. So
no L2 or L3 rule rests on what the bundle says of its own past: only on the gate's memory, the
rules that the bundle holds, and statements that an admin signed.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from scarc.errors import TrustError
from scarc.rules.model import Rule, is_as_strong
from scarc.trust.bundle import Bundle
from scarc.trust.revocation import Statement
from scarc.trust.standing import Standing, is_protected, standing_of

MAX_LEAP = 1_000_000

# By id: the latest generation at which the rule was revoked, for each standing that it had.
_Released: TypeAlias = dict[str, dict[Standing, int]]


class Memory(NamedTuple):
    """The last bundle accepted, which is also the last sight of each rule in `protected`.

    `protected` holds each enforced L2 and L3 rule's name and standing, by id. `lineages` are all
    in which the gate may have seen them. `ordinary` are the enforced L0 and L1 rules.
    """

    digest: str
    generation: int
    lineages: frozenset[str]
    protected: dict[str, tuple[str, Standing]]
    ordinary: Mapping[str, Rule]


def memory_of(bundle: Bundle) -> Memory:
    protected = {
        identity: (entry.rule.name, standing_of(entry.rule))
        for identity, entry in bundle.entries.items()
        if is_protected(entry.rule)
    }
    ordinary = {
        identity: entry.rule
        for identity, entry in bundle.entries.items()
        if entry.rule.enforced and identity not in protected
    }
    lineages = frozenset([bundle.lineage])
    return Memory(bundle.digest, bundle.generation, lineages, protected, ordinary)


def accept(memory: Memory | None, bundle: Bundle, admins: Collection[str]) -> Memory:
    """What the gate remembers once it enforces the bundle. Raises TrustError if it may not."""
    following = memory_of(bundle)
    if memory is None:
        return following
    # Prevents serving an old bundle, which lacks the rules added since.
    if bundle.generation < memory.generation:
        raise TrustError(
            f"it is generation {bundle.generation}, older than {memory.generation}, "
            "which was already accepted"
        )
    # Prevents using up the numbers, after which no bundle could follow.
    if bundle.generation > memory.generation + MAX_LEAP:
        raise TrustError(f"it skips more than the limit of {MAX_LEAP:,} generations")
    released = _released(bundle, _binding(bundle, memory, admins))
    # Prevents dropping a rule, weakening its mode, or lowering its risk in order to revoke it.
    lost = [
        f"{name} ({owed.risk})"
        for identity, (name, owed) in memory.protected.items()
        if not _is_honoured(bundle, released, identity, owed, memory.generation)
    ]
    if lost:
        raise TrustError(
            f"it drops or weakens {_listed(lost)} with no revocation that counts: "
            f"one by a trusted admin, for this lineage, later than generation {memory.generation}"
        )
    # Prevents losing rules by accident to a bundle that was signed beside the remembered one.
    if unseen := _unaccounted(bundle, memory):
        raise TrustError(
            f"it lacks {_listed(unseen)}, and does not descend from the generation "
            f"{memory.generation} that was already accepted; `scarc sign --merge` joins the two"
        )
    # Prevents carrying rules into another lineage in order to use its revocations on them.
    if memory.protected:
        return following._replace(lineages=memory.lineages | following.lineages)
    return following


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _unaccounted(bundle: Bundle, memory: Memory) -> list[str]:
    """The L0 and L1 rules that the bundle neither holds nor says that it removed.

    An operator may remove these, so here alone the bundle's word for its past will do.
    """
    lacking = {
        identity: rule.name
        for identity, rule in memory.ordinary.items()
        if not ((held := bundle.entries.get(identity)) and is_as_strong(held.rule.mode, rule.mode))
    }
    if not lacking or bundle.parent == memory.digest:
        return []
    from scarc.trust.history import history_of

    removed: set[str] = set()
    for event in history_of(bundle):
        removed.update(event.before if event.generation > memory.generation else ())
    for statement in (revocation.statement for revocation in bundle.revocations):
        if statement.generation > memory.generation:
            removed.update(rule.id for rule in statement.rules)
    return [name for identity, name in lacking.items() if identity not in removed]


def _binding(bundle: Bundle, memory: Memory, admins: Collection[str]) -> Iterable[Statement]:
    for revocation in bundle.revocations:
        # Prevents an operator from revoking, and one project's revocation from serving another.
        if revocation.is_by(admins) and memory.lineages <= set(revocation.statement.lineages):
            yield revocation.statement


def _released(bundle: Bundle, statements: Iterable[Statement]) -> _Released:
    """Takes the latest statement first, since an heir can only have been revoked later."""
    released: _Released = {}
    for statement in sorted(statements, key=lambda statement: -statement.generation):
        for revoked in statement.rules:
            # Prevents keeping an admin's revocation while dropping what replaced the rule.
            if all(
                _is_honoured(bundle, released, heir, owed, statement.generation)
                for heir, owed in revoked.heirs.items()
            ):
                latest = released.setdefault(revoked.id, {})
                latest.setdefault(revoked.standing, statement.generation)
    return released


def _is_honoured(
    bundle: Bundle, released: _Released, identity: str, owed: Standing, last_sight: int
) -> bool:
    entry = bundle.entries.get(identity)
    if entry is not None and standing_of(entry.rule).meets(owed):
        return True
    return any(
        # Prevents replaying a revocation onto a rule that was added again, and showing a rule
        # to an admin as a trifle in order to have it revoked.
        generation > last_sight and seen.meets(owed)
        for seen, generation in released.get(identity, {}).items()
    )
