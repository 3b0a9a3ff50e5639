"""Signs a library as the next generation of its bundle."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scarc.collector import collector_paused
from scarc.errors import InputError, TrustError
from scarc.files import locked, refuse_to_overwrite, write_atomically
from scarc.signing.inheritance import FROM_ELSEWHERE, Departure, Fate, Succession
from scarc.signing.source_entries import source_entries
from scarc.signing.verify import memory_refusal, way_out
from scarc.terminal import counted
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import Bundle
from scarc.trust.decisions import Memory
from scarc.trust.entry import Entry, Held
from scarc.trust.envelope import PAYLOAD_TYPE, Signer
from scarc.trust.generation import Draft
from scarc.trust.keyring import Keyring, Trusted, read_keyring
from scarc.trust.keys import load_signer
from scarc.trust.locations import DEFAULT_BUNDLE, FilePath
from scarc.trust.standing import is_protected, standing_of

# An admin's answer about departures of one fate: why they are revoked, or None to keep them.
Consent: TypeAlias = Callable[[Sequence[Departure]], str | None]

_SHOWN = 5
_HELD_AS: dict[Fate, Held] = {
    "covered": "covered",
    "unproved": "unproved",
    "lowered": "kept",
    "unblocked": "kept",
}
_WHY_HELD: dict[Held, str] = {
    "covered": "other rules cover it, and an admin's `scarc sign` will revoke it",
    "unproved": "the prover cannot tell whether the source covers it",
    "kept": "the source holds it less firmly, or at a lower risk, which takes an admin's consent",
}


class Signed(NamedTuple):
    """`notes` are lines that the person who signed should see."""

    bundle: Bundle
    notes: list[str]


def sign(
    rules: FilePath | Iterable[FilePath] = (),
    key: FilePath | Signer | None = None,
    bundle: FilePath = DEFAULT_BUNDLE,
    *,
    trust: FilePath | None = None,
    parent: FilePath | None = None,
    merge: FilePath | Iterable[FilePath] = (),
    adopt: FilePath | None = None,
    consent: Consent | None = None,
    lost: Memory | None = None,
) -> Signed:
    """Checks `rules` (by default `scars/`) and writes the bundle.

    Raises RuleError, or TrustError where the source would unblock a call and no admin consents.
    `adopt` is the `.pub` of a former admin, whose bundle and revocations count this once. `lost`
    is a gate's memory of a bundle that is gone: the new one must be acceptable in its place.
    """
    signer = key if isinstance(key, Signer) else load_signer(key)
    keyring, output = _keyring(trust, adopt, signer), Path(bundle)
    with locked(output), collector_paused():
        refuse_to_overwrite(output, "a bundle", partial(_may_be_bundle, output))
        existing = open_bundle(output, keyring) if os.path.lexists(output) else None
        earlier = open_bundle(parent, keyring) if parent else existing
        others = [open_bundle(path, keyring) for path in _paths(merge)]
        draft = Draft(earlier, signer, keyring, others, lost)
        # Read under the lock, or a revocation could switch a rule off between this and the write.
        succession = Succession(
            source_entries(_paths(rules), earlier.entries.values() if earlier else ())
        )
        for other in others:
            _take_in(other, succession, draft)
        notes = _inherit(succession, draft, consent if draft.is_admin else None)
        if parent and existing:
            _refuse_to_overwrite(output, existing, succession, draft)
        note = ", ".join(f"generation {one.generation} of {one.lineage}" for one in others)
        signed, data = draft.seal(succession.entries.values(), "merge" if others else "sign", note)
        if lost and (why := memory_refusal(lost, signed, keyring)):
            raise TrustError(f"hooks would refuse a new {output}: {why}\nhelp: {way_out(output)}")
        write_atomically(output, data)
    if earlier is None and lost is None:
        notes.append(f"There was no {output}, so this starts a new lineage.")
    return Signed(signed, [*notes, *_held_notes(signed), *_returned_notes(signed)])


def _may_be_bundle(path: Path, start: bytes) -> bool:
    return path.suffix == ".bundle" or PAYLOAD_TYPE.encode() in start or b'"payload"' in start


def _paths(given: FilePath | Iterable[FilePath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _keyring(trust: FilePath | None, adopt: FilePath | None, signer: Signer) -> Keyring:
    keyring = read_keyring(trust)
    if adopt is None:
        return keyring
    if signer.key not in keyring.admins:
        raise InputError("only an admin's key can adopt what another key signed")
    former = dict.fromkeys(read_keyring(adopt).keys, Trusted("admin", ""))
    return keyring._replace(keys=keyring.keys | former)


def _take_in(other: Bundle, succession: Succession, draft: Draft) -> None:
    """The union, less what was revoked after `other` was signed: an old copy revives nothing."""
    withdrawn: set[str] = set()
    for statement, by_admin in draft.statements():
        if statement.generation > other.generation and {*other.lineages} <= {*statement.lineages}:
            withdrawn.update(
                revoked.id
                for revoked in statement.rules
                if (entry := other.entries.get(revoked.id))
                and revoked.standing.meets(standing_of(entry.rule))
                and (by_admin or not is_protected(entry.rule))
            )
    for entry in other.entries.values():
        if entry.id not in withdrawn and not succession.holds(entry):
            succession.keep(entry, "merged")


def _inherit(succession: Succession, draft: Draft, consent: Consent | None) -> list[str]:
    doubtful: list[Entry] = []
    settled: list[Entry] = []
    for old in draft.parent.entries.values() if draft.parent else ():
        if succession.holds(old):
            continue
        if old.held in FROM_ELSEWHERE:
            succession.keep(old, old.held)
        elif old.held and not (consent or (draft.is_admin and old.held == "covered")):
            settled.append(old)  # it was put to the prover when it was first kept
        elif old.rule.enforced:
            doubtful.append(old)
    by_fate: dict[Fate, list[Departure]] = {"unblocked": [], "lowered": [], "unproved": []}
    covered: list[Departure] = []
    for departure in succession.departures(doubtful):
        by_fate.get(departure.fate, covered).append(departure)
        if consent is None and sum(not one.entry.held for one in by_fate["unblocked"]) > _SHOWN:
            break  # the refusal is certain, and has all that it will show
    protected = [one for one in covered if is_protected(one.entry.rule)]
    answers = [(protected, "proved to be covered by other rules" if draft.is_admin else None)]
    for departures in filter(None, by_fate.values()):
        answers.append((departures, consent(departures) if consent else None))
        lost = [one for one in departures if one.fate == "unblocked" and not one.entry.held]
        if lost and answers[-1][1] is None:
            raise TrustError(_refusal(lost, draft))
    return _settle(answers, settled, succession, draft)


def _settle(
    answers: list[tuple[list[Departure], str | None]],
    settled: list[Entry],
    succession: Succession,
    draft: Draft,
) -> list[str]:
    notes = []
    for departures, why in answers:
        if departures and why is not None:
            draft.revoke(map(succession.revoked, departures), why)
            notes.append(f"Revoked {names(one.entry for one in departures)}: {why}")
    for departures, why in answers:
        for departure in departures if why is None else ():
            succession.keep(departure.entry, _HELD_AS[departure.fate])
    for entry in settled:
        succession.keep(entry, entry.held)
    return notes


def _refuse_to_overwrite(
    path: Path, existing: Bundle, succession: Succession, draft: Draft
) -> None:
    inherited = draft.parent.entries if draft.parent else {}
    lost = [
        entry
        for key, entry in existing.entries.items()
        if entry.rule.enforced and inherited.get(key) != entry and not succession.holds(entry)
    ]
    if lost:
        raise TrustError(
            f"{path} is not the parent, and writing over it would lose {names(lost)}; "
            f"add --merge {path}, or write elsewhere with -o"
        )


def names(entries: Iterable[Entry]) -> str:
    found = [entry.rule.name for entry in entries]
    more = f" and {len(found) - _SHOWN:,} more" if len(found) > _SHOWN else ""
    return ", ".join(found[:_SHOWN]) + more


def departure_text(departure: Departure) -> str:
    from scarc.prover.examples import call_text

    rule = departure.entry.rule
    title = f"{rule.name} ({rule.risk})"
    if departure.call:
        verb = "blocks" if rule.mode == "block" else "asks about"
        return (
            f"{title} {verb} this call, and the source does not:\n    {call_text(departure.call)}"
        )
    if departure.fate == "lowered":
        return f"{title}: the source blocks the same calls, but at a lower risk."
    return f"{title}: the prover cannot tell whether the source blocks all that it does."


def _refusal(lost: list[Departure], draft: Draft) -> str:
    lines = ["the source would unblock calls, so nothing was signed"]
    lines += map(departure_text, islice(lost, _SHOWN))
    lines += ["…and more."] if len(lost) > _SHOWN else []
    rule = lost[0].entry.rule
    if draft.is_admin:
        way = "confirm `scarc sign` at a terminal, or add `--revoke --why TEXT --key KEY`"
    else:
        proof = "--key ADMIN_KEY" if is_protected(rule) else "--sandbox COMMAND"
        way = f"run `scarc revoke {rule.name} --why TEXT {proof}`"
    return "\n".join([*lines, f"help: put the rule back, or {way}"])


def _held_notes(bundle: Bundle) -> list[str]:
    held = [entry for entry in bundle.entries.values() if entry.held]
    notes = [
        f"Kept the parent's {names(entries)}: {why}."
        for kind, why in _WHY_HELD.items()
        if (entries := [entry for entry in held if entry.held == kind])
    ]
    if carried := [entry for entry in held if entry.held in FROM_ELSEWHERE]:
        count = counted(len(carried), "rule")
        notes.append(f"Carried {count} from a merge or rollback, not the source: {names(carried)}.")
    return notes


def _returned_notes(bundle: Bundle) -> list[str]:
    revoked = {rule.id for one in bundle.revocations for rule in one.statement.rules}
    returned = [
        entry
        for key, entry in bundle.entries.items()
        if entry.since == bundle.generation and key in revoked
    ]
    return [f"Revoked earlier, and now back: {names(returned)}."] if returned else []
