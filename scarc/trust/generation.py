"""Puts the next generation together. Which rules it holds is for the caller to have settled."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from scarc.errors import TrustError
from scarc.rules.decoding import LogicReader, MalformedRule
from scarc.rules.level import level_of
from scarc.rules.limits import MAX_RULES
from scarc.secrets.scrub import REDACTED
from scarc.trust import fields
from scarc.trust.bundle import Bundle, encode_bundle
from scarc.trust.decisions import Memory
from scarc.trust.entry import Entry
from scarc.trust.envelope import Signer
from scarc.trust.history import Action, Event, history_of, pack_history
from scarc.trust.keyring import KEY_TYPE, Keyring
from scarc.trust.revocation import Revocation, Revoked, Statement, Trials, issue
from scarc.trust.stored import MAX_BYTES, digest_of

_outside_id = attrgetter("name", "risk", "mode", "reason", "instead")


def is_admin(signer: Signer, keyring: Keyring) -> bool:
    """Raises TrustError for a key with no role: no gate would take what it signed."""
    if signer.key not in keyring.keys:
        raise TrustError(
            f"the signing key is not in the trust file {keyring.path}\n"
            f"help: to trust it, run `scarc trust add '{KEY_TYPE} {signer.key}'`"
        )
    return signer.key in keyring.admins


class Draft:
    """The generation after `parent`, which also follows each bundle of `merged`.

    With neither, `lost` is a gate's memory of a bundle that is gone, whose place this one takes.
    """

    def __init__(
        self,
        parent: Bundle | None,
        signer: Signer,
        keyring: Keyring,
        merged: Sequence[Bundle] = (),
        lost: Memory | None = None,
    ) -> None:
        self.parent = parent
        self.is_admin = is_admin(signer, keyring)
        self._signer, self._admins, self._time = signer, keyring.admins, int(time.time())
        earlier = [parent, *merged] if parent else merged
        self.generation = 1 + max((bundle.generation for bundle in earlier), default=0)
        own = parent.lineage if parent else os.urandom(16).hex()
        self._lineages = _distinct([own], *(bundle.lineages for bundle in earlier))
        self._follows = parent.digest if parent else None
        if lost and not earlier:
            self.generation, self._lineages = lost.generation, sorted(lost.lineages)
            self._follows = lost.digest
        self._keys = _distinct(*(bundle.keys for bundle in earlier), [signer.key])
        self._revocations: dict[str, Revocation] = {}
        revocations = [one for bundle in earlier for one in bundle.revocations]
        purged = {one.statement.effect() for one in revocations if REDACTED in one.text}
        for revocation in revocations:
            if REDACTED not in revocation.text and revocation.statement.effect() in purged:
                continue  # an old copy must not bring the text back
            signatures = self._revocations.get(revocation.text, revocation).signatures
            self._keep(revocation._replace(signatures=signatures | revocation.signatures))
        # An admin signs other admins' revocations too, so that they outlive their authors' keys.
        for revocation in self.revocations if self.is_admin else ():
            if revocation.is_by(self._admins):
                self._keep(revocation.signed(signer))

    @property
    def revocations(self) -> tuple[Revocation, ...]:
        return tuple(self._revocations.values())

    def statements(self) -> Iterator[tuple[Statement, bool]]:
        """Each revocation so far, and whether a trusted admin stands behind it."""
        return ((one.statement, one.is_by(self._admins)) for one in self.revocations)

    def revoke(self, rules: Iterable[Revoked], why: str, trials: Trials | None = None) -> None:
        if named := tuple(rules):
            lineages = tuple(self._lineages)
            statement = Statement(lineages, self.generation, self._time, why, named, trials)
            self._keep(issue(statement, self._signer))

    def _keep(self, revocation: Revocation) -> None:
        self._revocations[revocation.text] = revocation

    def seal(
        self, entries: Iterable[Entry], action: Action, note: str = ""
    ) -> tuple[Bundle, bytes]:
        """A `sign` that changes no rule stays the parent's generation, signed by this key."""
        before = self.parent.entries if self.parent else {}
        # Of equals, a verdict names the first: the source's rules, and the oldest of those.
        places = {key: place for place, key in enumerate(before)}
        ordered = sorted(entries, key=lambda one: (bool(one.held), places.get(one.id, len(places))))
        after = {entry.id: self._credited(entry, before.get(entry.id)) for entry in ordered}
        _check_readable(entry for key, entry in after.items() if key not in before)
        changed = {key: old for key, old in before.items() if _differs(old, after.get(key))}
        events = history_of(self.parent) if self.parent else []
        if self.parent and not (changed or note or len(after) != len(before) or action != "sign"):
            same = self.parent._replace(keys=self._keys, signer=self._signer.key)
            return self._encoded(same._replace(revocations=self.revocations))
        events.append(Event(self.generation, self._time, self._signer.key, action, note, changed))
        bundle = Bundle(
            lineage=self._lineages[0],
            merged=tuple(self._lineages[1:]),
            generation=self.generation,
            parent=self._follows,
            time=self._time,
            keys=self._keys,
            signer=self._signer.key,
            entries=after,
            revocations=self.revocations,
            history=pack_history(events, self._keys),
            format=self._format(after),
        )
        return self._encoded(bundle)

    def _format(self, entries: dict[str, Entry]) -> int:
        """The lowest that will do, so that older gates go on reading what they can enforce."""
        known = self.parent.entries if self.parent and self.parent.format == 1 else {}
        unknown = (
            entry.rule
            for key, entry in entries.items()
            if key not in known or entry.rule.mode != known[key].rule.mode
        )
        return max(map(level_of, unknown), default=1)

    def _encoded(self, bundle: Bundle) -> tuple[Bundle, bytes]:
        data, count = encode_bundle(bundle, self._signer), len(bundle.entries)
        if count > MAX_RULES or len(data) > MAX_BYTES or bundle.generation > fields.LARGEST:
            limits = f"{MAX_RULES:,} rules, {MAX_BYTES >> 20} MiB or {fields.LARGEST:,} generations"
            raise TrustError(f"the bundle would be past the limit of {limits}")
        return bundle._replace(digest=digest_of(data)), data

    def _credited(self, entry: Entry, earlier: Entry | None) -> Entry:
        since = earlier.since if earlier else self.generation
        signer = (earlier or entry).signer or self._signer.key
        return Entry(entry.id, entry.logic, entry.rule, since, signer, entry.held)


def _check_readable(entries: Iterable[Entry]) -> None:
    """One rule that a gate cannot read would have it reject them all."""
    reader = LogicReader()
    for entry in entries:
        try:
            reader.read(entry.logic)
        except MalformedRule as error:
            raise TrustError(f"{entry.rule.name} cannot be signed: {error}") from None


def _differs(old: Entry, new: Entry | None) -> bool:
    """Of two entries with one id. The order in which a condition is written does not count."""
    if new is None or new.held != old.held:
        return True
    return _outside_id(old.rule) != _outside_id(new.rule)


def _distinct(*groups: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(one for group in groups for one in group))
