"""Signs a library as the next generation of its bundle."""

import os
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scarc.collector import collector_paused
from scarc.errors import InputError, TrustError
from scarc.files import locked, refuse_to_overwrite, write_atomically
from scarc.rules.level import level_of
from scarc.signing.inheritance import FROM_ELSEWHERE, Departure, Fate, Succession
from scarc.signing.merging import Conflict, parent_first, record_removals, take_in
from scarc.signing.source_entries import source_entries
from scarc.signing.verify import memory_refusal, way_out
from scarc.terminal import counted
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import Bundle, decode_bundle
from scarc.trust.conflict import conflict_sides
from scarc.trust.decisions import Memory
from scarc.trust.entry import Entry, Held
from scarc.trust.envelope import PAYLOAD_TYPE, Signer
from scarc.trust.generation import Draft
from scarc.trust.keyring import Keyring, Trusted, read_keyring
from scarc.trust.keys import load_signer
from scarc.trust.locations import DEFAULT_BUNDLE, FilePath
from scarc.trust.standing import is_protected
from scarc.trust.stored import read_bytes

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
    """`notes` are lines that the person who signed should see.

    `is_new` is false if nothing had changed, so that the generation is still the parent's.
    """

    bundle: Bundle
    notes: list[str]
    is_new: bool = True

    @property
    def unapplied(self) -> list[Entry]:
        """Rules that are still enforced as they were, though the source has changed them."""
        return [one for one in self.bundle.entries.values() if one.held in ("unproved", "kept")]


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
    may_start: bool = True,
) -> Signed:
    """Checks `rules` (by default `scars/`) and writes the bundle.

    Raises RuleError, or TrustError where the source would unblock a call and no admin consents.
    `adopt` is the `.pub` of a former admin, whose bundle and revocations count this once. `lost`
    is a gate's memory of a bundle that is gone: the new one must be acceptable in its place.
    Without `may_start`, there must be a bundle to follow. A bundle with a git merge conflict is
    two parents.
    """
    signer = key if isinstance(key, Signer) else load_signer(key)
    keyring, output = _keyring(trust, adopt, signer), Path(bundle)
    with locked(output), collector_paused():
        refuse_to_overwrite(output, "a bundle", partial(_may_be_bundle, output))
        existing = _bundles_at(output, keyring)
        parents = [open_bundle(parent, keyring)] if parent else existing
        earlier = parents[0] if parents else None
        others = [open_bundle(path, keyring) for path in _paths(merge)]
        if not (parents or others or may_start):
            raise InputError(
                f"there is no {output} to follow, and a new lineage would lose its revocations\n"
                "help: check the bundle out, or name it with --parent; for a first one, add --new"
            )
        merged = [*parents[1:], *others]
        draft = Draft(earlier, signer, keyring, merged, lost)
        # Read under the lock, or a revocation could switch a rule off between this and the write.
        succession = Succession(
            *source_entries(_paths(rules), earlier.entries.values() if earlier else ())
        )
        notes = _succeed(parents, others, succession, draft, consent if draft.is_admin else None)
        for overwritten in existing if parent else ():
            _keep_newer_rules(output, overwritten, succession, draft)
        note = ", ".join(f"generation {one.generation} of {one.lineage}" for one in merged)
        signed, data = draft.seal(succession.entries.values(), "merge" if merged else "sign", note)
        if lost and (why := memory_refusal(lost, signed, keyring)):
            raise TrustError(f"hooks would refuse a new {output}: {why}\nhelp: {way_out(output)}")
        if [one.digest for one in existing] != [signed.digest]:
            write_atomically(output, data)
    if earlier is None and lost is None:
        notes.append(f"There was no {output}, so this starts a new lineage.")
    is_new = earlier is None or signed.generation > earlier.generation
    notes += _held_notes(signed)
    notes += [*_returned_notes(signed), *format_notes(signed, earlier)] if is_new else []
    return Signed(signed, notes, is_new)


def _bundles_at(path: Path, keyring: Keyring) -> list[Bundle]:
    """None, one, or the two sides of a merge conflict."""
    if not os.path.lexists(path):
        return []
    data = read_bytes(path, "bundle")
    if sides := conflict_sides(data):
        return parent_first([decode_bundle(side, f"a side of {path}", keyring) for side in sides])
    return [decode_bundle(data, path, keyring)]


def _succeed(
    parents: list[Bundle],
    others: list[Bundle],
    succession: Succession,
    draft: Draft,
    consent: Consent | None,
) -> list[str]:
    """Settles which rules the next generation holds, and what it revokes."""
    for other in others:
        take_in(other, succession, draft)
    if len(parents) > 1:
        conflict = Conflict(parents, succession, draft)
        notes = ["Merged both sides of the conflict; `git add` the bundle to mark it resolved."]
        notes += _inherit(conflict.inherited, succession, draft, consent, conflict.one_sided)
        if gone := conflict.apply_revocations():
            notes.append(f"Left out what one side had revoked: {names(gone)}.")
    else:
        notes = _inherit(parents[0].entries.values() if parents else (), succession, draft, consent)
    for other in [*parents[1:], *others]:
        record_removals(other, succession, draft)
    return notes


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


def _inherit(
    inherited: Iterable[Entry],
    succession: Succession,
    draft: Draft,
    consent: Consent | None,
    one_sided: Container[str] = (),
) -> list[str]:
    """A rule from one side of a conflict is carried, where another would stop the signing."""

    def is_lost(departure: Departure) -> bool:
        entry = departure.entry
        return departure.fate == "unblocked" and not entry.held and entry.id not in one_sided

    doubtful: list[Entry] = []
    settled: list[Entry] = []
    for old in inherited:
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
        if consent is None and len([*filter(is_lost, by_fate["unblocked"])]) > _SHOWN:
            break  # the refusal is certain, and has all that it will show
    protected = [one for one in covered if is_protected(one.entry.rule)]
    answers = [(protected, "proved to be covered by other rules" if draft.is_admin else None)]
    for departures in filter(None, by_fate.values()):
        answers.append((departures, consent(departures) if consent else None))
        lost = list(filter(is_lost, departures))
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
            entry = departure.entry
            is_carried = departure.fate == "unblocked" and not entry.held
            succession.keep(entry, "merged" if is_carried else _HELD_AS[departure.fate])
    for entry in settled:
        succession.keep(entry, entry.held)
    return notes


def _keep_newer_rules(path: Path, existing: Bundle, succession: Succession, draft: Draft) -> None:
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
        now = "only asks about it" if departure.is_asked else "does not"
        return f"{title} {verb} this call, and the source {now}:\n    {call_text(departure.call)}"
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


def format_notes(bundle: Bundle, earlier: Bundle | None) -> list[str]:
    """Only a gate that took the earlier bundle can be left behind."""
    if earlier is None or bundle.format <= earlier.format:
        return []
    newer = names(entry for entry in bundle.entries.values() if level_of(entry.rule) > 1)
    return [
        f"This bundle is in format {bundle.format}, and needs a gate newer than scarc 0.1.0, "
        f"because of {newer}. Older gates refuse it: upgrade them first."
    ]


def _returned_notes(bundle: Bundle) -> list[str]:
    revoked = {rule.id for one in bundle.revocations for rule in one.statement.rules}
    returned = [
        entry
        for key, entry in bundle.entries.items()
        if entry.since == bundle.generation and key in revoked
    ]
    return [f"Revoked earlier, and now back: {names(returned)}."] if returned else []
