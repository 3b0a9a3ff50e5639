"""Removes leaked text from a bundle, its source and the state folder. No verdict changes."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from scarc.checker.library import Library, load_library
from scarc.errors import InputError, TrustError
from scarc.files import as_saved, write_together
from scarc.rules.codec import rule_id
from scarc.secrets.scrub import REDACTED
from scarc.signing.inheritance import revoked
from scarc.signing.revoke import Authority, locked_source, opened, require_admin
from scarc.signing.sign import Signed, names
from scarc.signing.verify import memory_refusal
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import Bundle
from scarc.trust.decisions import Memory, accept
from scarc.trust.entry import Entry
from scarc.trust.generation import Draft
from scarc.trust.history import PURGE_NOTE, history_of, pack_history
from scarc.trust.keyring import Keyring
from scarc.trust.memory import memory_locked, recall, remembered_paths, store
from scarc.trust.revocation import NO_TRIALS, Revocation, issue
from scarc.trust.stored import digest_of, read_bytes

_SHORTEST_TEXT = 4
_ELSEWHERE = (
    "The text is still in version control, other copies of the bundle, and any other traces. "
    "If it is a credential, change it."
)


class Eraser:
    """Finds texts in any case, and as a string, a pattern or a rule's name would spell them."""

    def __init__(self, texts: Sequence[str]) -> None:
        if not texts or any(len(text.strip()) < _SHORTEST_TEXT for text in texts):
            raise InputError(f"a text to purge needs at least {_SHORTEST_TEXT} characters")
        longest_first = sorted(texts, key=len, reverse=True)
        spelled = ("".join(map(_spellings, text.strip())) for text in longest_first)
        self._pattern = re.compile("|".join(spelled), re.IGNORECASE)
        if self.finds(REDACTED):
            raise InputError(f"{REDACTED} is what purged text becomes, and cannot be purged")

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def text(self, text: str) -> str:
        return self._pattern.sub(REDACTED, text)

    def entry(self, entry: Entry) -> Entry:
        rule = entry.rule
        name, reason, instead = map(self.text, (rule.name, rule.reason, rule.instead))
        return entry._replace(rule=rule._replace(name=name, reason=reason, instead=instead))


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    escaped = re.escape(json.dumps(character)[1:-1]).replace("\\\\", r"\\{1,8}")
    return rf"(?:\\{{0,8}}{re.escape(character)}|{escaped}|_)"


def purge(
    texts: Sequence[str], authority: Authority, also: Callable[[Eraser], list[str]] = lambda _: []
) -> Signed:
    """Raises TrustError, and changes nothing, while a rule that is in use tests one of `texts`.

    `also` cleans other files, and returns those that held the text.
    """
    eraser = Eraser(texts)
    opened(authority)
    require_admin((), authority)
    with locked_source(authority) as source:
        parent = open_bundle(authority.bundle, authority.keyring)
        if testing := [one for one in parent.entries.values() if eraser.finds(one.logic)]:
            raise TrustError(
                f"the text is in the condition of {names(testing)}, so nothing was purged\n"
                "help: edit the rule and run `scarc sign`, or `scarc revoke` it; then purge again"
            )
        files = _purged_source(source, eraser) if source else {}
        purged, forgotten = _purged_bundle(parent, eraser, authority)
        others = [f"Purged {file}." for file in also(eraser)]
        if not files and purged is parent:
            if others:
                return Signed(parent, [*others, _ELSEWHERE], is_new=False)
            raise TrustError(f"the text is not in {authority.bundle} or its source")
        draft = Draft(purged, authority.signer, authority.keyring)
        # Gates that still hold these rules look for a record of their removal.
        draft.revoke(map(revoked, forgotten), "purged from the history", NO_TRIALS)
        note = PURGE_NOTE + eraser.text(authority.why)
        bundle, data = draft.seal(purged.entries.values(), "sign", note)
        write_together({**files, authority.bundle: data})
    notes = [f"Purged {file}." for file in files] + others
    notes += _purge_state(bundle, data, eraser, authority)
    return Signed(bundle, [*notes, _ELSEWHERE])


def _purged_bundle(
    bundle: Bundle, eraser: Eraser, authority: Authority
) -> tuple[Bundle, list[Entry]]:
    """Also the former rules that tested the text, which leave the history altogether."""
    history, events = history_of(bundle), []
    forgotten: dict[str, Entry] = {}
    for event in history:
        before = {key: eraser.entry(entry) for key, entry in event.before.items()}
        forgotten |= {key: entry for key, entry in before.items() if eraser.finds(entry.logic)}
        before = {key: entry for key, entry in before.items() if key not in forgotten}
        events.append(event._replace(note=eraser.text(event.note), before=before))
    entries = {key: eraser.entry(entry) for key, entry in bundle.entries.items()}
    revocations = tuple(_reissued(one, eraser, authority) for one in bundle.revocations)
    if (events, entries, revocations) == (history, bundle.entries, bundle.revocations):
        return bundle, []
    packed = pack_history(events, bundle.keys)
    purged = bundle._replace(entries=entries, revocations=revocations, history=packed)
    return purged, list(forgotten.values())


def _reissued(revocation: Revocation, eraser: Eraser, authority: Authority) -> Revocation:
    old = revocation.statement
    rules = tuple(rule._replace(name=eraser.text(rule.name)) for rule in old.rules)
    new = old._replace(why=eraser.text(old.why), rules=rules)
    if new == old:
        return revocation
    # An admin's signature must not give force to a statement that had none.
    if not revocation.is_by(authority.keyring.admins):
        new = new._replace(trials=old.trials or NO_TRIALS)
    return issue(new, authority.signer)


def _purged_source(source: Sequence[Path], eraser: Eraser) -> dict[Path, str]:
    """Left in the source, the text would come back with the next `sign`."""
    library = load_library(source).sound()
    texts = {
        module.source.path: eraser.text(module.source.text)
        for module in library.modules
        if module.source.path and not module.source.is_standard and eraser.finds(module.source.text)
    }
    edited = load_library(source, texts=texts) if texts else library
    if edited.errors or _meaning(edited) != _meaning(library):
        raise TrustError(
            f"replacing the text in {', '.join(map(str, texts))} would change or break a rule, "
            "so nothing was purged\nhelp: take it out there yourself, and then purge again"
        )
    return {file: as_saved(file, text) for file, text in texts.items()}


def _meaning(library: Library) -> list[tuple[str, str, str]]:
    return [(rule_id(one), one.risk, one.mode) for one in library.rules if one.mode != "off"]


def _purge_state(bundle: Bundle, data: bytes, eraser: Eraser, authority: Authority) -> list[str]:
    """Each checkout of the project has a memory, a copy of its last bundle and a hook's cache."""
    notes = []
    for path in remembered_paths():
        is_own = path == os.path.abspath(authority.bundle)
        with memory_locked(path), suppress(TrustError):  # `verify` reports a damaged memory
            memory = recall(path)
            if memory is None or not (is_own or memory.lineages & {*bundle.lineages}):
                continue
            _purge_memory(path, memory, bundle, data, eraser, authority.keyring)
            if not is_own and os.path.exists(path):
                notes.append(f"{path} is another copy: bring it up to date.")
    return notes


def _purge_memory(
    path: str, memory: Memory, bundle: Bundle, data: bytes, eraser: Eraser, keyring: Keyring
) -> None:
    is_in_use = os.path.isfile(path) and digest_of(read_bytes(path, "bundle")) == memory.digest
    if is_in_use or memory_refusal(memory, bundle, keyring):
        rules = {key: (eraser.text(name), owed) for key, (name, owed) in memory.protected.items()}
        store(path, memory._replace(protected=rules), None)
    else:
        store(path, accept(memory, bundle, keyring.admins), data)
