"""Takes rules out of a bundle: one by name, or all that an earlier generation lacked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scarc.checker.library import rule_files
from scarc.errors import InputError, TrustError
from scarc.files import locked, write_together
from scarc.rules.notation import predicate_text, tools_text
from scarc.signing.inheritance import Departure, Succession, revoked
from scarc.signing.inspect import brief
from scarc.signing.sandbox import TRIALS, Sandbox, try_without
from scarc.signing.sign import Signed, format_notes, names
from scarc.signing.switches import Switches
from scarc.signing.verify import source_for
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import Bundle
from scarc.trust.entry import Entry
from scarc.trust.envelope import Signer
from scarc.trust.generation import Draft, is_admin
from scarc.trust.history import Action, entries_at, history_of
from scarc.trust.keyring import Keyring
from scarc.trust.revocation import NO_TRIALS, Trials
from scarc.trust.standing import is_protected

# Whether an admin agrees to lose these rules. Holding an admin's key is not agreeing.
Agreement: TypeAlias = Callable[[Sequence[Entry]], bool]

_SHORTEST_ID = 8


class Authority(NamedTuple):
    """Who changes which bundle, and why. `rules` is its source, where that is not `scars/`."""

    bundle: Path
    signer: Signer
    keyring: Keyring
    why: str
    agrees: Agreement | None = None
    rules: Sequence[Path] = ()


def revoke(rule: str, authority: Authority, sandbox: Sandbox | None = None) -> Signed:
    """`rule` is a name, or an id or its start. Raises TrustError if the rule has to stay."""
    seen = opened(authority)
    targets = _named(rule, seen)
    enforced = [entry for entry in targets if entry.rule.enforced]
    on_word = [entry for entry in enforced if is_protected(entry.rule) or sandbox is None]
    if on_word:
        require_admin(on_word, authority)
    # Trials may take minutes, so they run with no lock held.
    remaining = [entry.rule for entry in seen.entries.values() if entry not in targets]
    trials = {one.id: try_without(one.rule, remaining, sandbox) for one in enforced if sandbox}
    with _changing(authority) as change:
        if any(change.before.get(entry.id) != entry for entry in targets):
            raise TrustError(
                f"{rule} changed in {authority.bundle} meanwhile, so nothing was revoked"
            )
        change.draft.revoke(map(revoked, on_word), authority.why)
        for entry in targets:
            if entry.id in trials or entry not in on_word:
                passed = trials.get(entry.id, NO_TRIALS)
                change.draft.revoke([revoked(entry)], authority.why, passed)
            change.switch_off(entry)
        kept = [entry for entry in change.before.values() if entry not in targets]
        notes = [_revoked_note(entry, trials.get(entry.id)) for entry in targets]
        return change.commit(kept, "revoke", authority.why, notes)


def rollback(generation: int, authority: Authority) -> Signed:
    """Issues an earlier generation's rules as the next one."""
    seen = opened(authority)
    if not is_admin(authority.signer, authority.keyring):
        raise TrustError("only an admin can roll back, and this key is an operator's")
    first = min((event.generation for event in history_of(seen)), default=seen.generation)
    if not first <= generation < seen.generation:
        raise InputError(
            f"{authority.bundle} has no earlier generation {generation}: "
            f"it began at {first}, and is now at {seen.generation}"
        )
    target = Succession(entries_at(seen, generation).values())
    dropped = [entry for entry in seen.entries.values() if not target.holds(entry)]
    enforced = [entry for entry in dropped if entry.rule.enforced]
    require_admin(enforced, authority)
    with _changing(authority) as change:
        if change.before != seen.entries:
            raise TrustError(f"{authority.bundle} changed meanwhile, so nothing was rolled back")
        departures = (Departure(entry, "unblocked") for entry in enforced)
        change.draft.revoke(map(target.revoked, departures), authority.why)
        for entry in dropped:
            if entry.id not in target.entries:
                change.switch_off(entry)
        back = [entry for key, entry in target.entries.items() if key not in seen.entries]
        notes = [_revoked_note(entry, None) for entry in enforced]
        notes += [f"Brought back {names(back)}."] if back else []
        entries = [change.restored(entry) for entry in target.entries.values()]
        return change.commit(entries, "rollback", f"to {generation}: {authority.why}", notes)


def rule_text(entry: Entry) -> str:
    rule = entry.rule
    logic = brief(tools_text(rule), predicate_text(rule.condition))
    reason = f"\n    {' '.join(rule.reason.split())}" if rule.reason else ""
    return f"{rule.name} ({rule.risk}, id {entry.id[:12]})\n    {logic}{reason}"


def _revoked_note(entry: Entry, trials: Trials | None) -> str:
    note = f"Revoked {rule_text(entry)}"
    if trials is None:
        return note
    if not trials.safe:
        return f"{note}\nNo trial was needed: other rules are proved to block all that it did."
    calls = f"distinct calls: {trials.distinct}, of which recorded: {trials.recorded}"
    return f"{note}\nAll {trials.safe} trials were safe ({calls})."


def opened(authority: Authority) -> Bundle:
    if not authority.why.strip():
        raise InputError("--why needs a reason")
    is_admin(authority.signer, authority.keyring)  # an untrusted key is refused before any trial
    return open_bundle(authority.bundle, authority.keyring)


def _named(wanted: str, bundle: Bundle) -> list[Entry]:
    entries = bundle.entries.values()
    found = [entry for entry in entries if entry.rule.name == wanted]
    if len(found) > 1 and _are_versions(found):
        return found
    if not found and len(wanted) >= _SHORTEST_ID:
        found = [entry for entry in entries if entry.id.startswith(wanted)]
    if not found:
        from difflib import get_close_matches

        near = get_close_matches(wanted, [entry.rule.name for entry in entries], n=1)
        advice = f"did you mean {near[0]}?" if near else "`scarc inspect` lists its rules"
        raise InputError(f"the bundle has no rule {wanted}; {advice}")
    if len(found) > 1:
        listed = "\n".join(map(rule_text, found))
        raise InputError(f"{wanted} names several rules; give the id of one:\n{listed}")
    return found


def _are_versions(entries: list[Entry]) -> bool:
    """Whether they are a rule and its narrower forerunners, which an operator's `sign` kept."""
    from scarc.prover.implication import implication

    latest = [entry.rule for entry in entries if not entry.held]
    return len(latest) == 1 and all(implication(entry.rule, latest).proved for entry in entries)


def require_admin(entries: Sequence[Entry], authority: Authority) -> None:
    has_key = is_admin(authority.signer, authority.keyring)
    if has_key and authority.agrees:
        if authority.agrees(entries):
            return
        raise TrustError("nothing was changed")
    how = "name an admin's key with --key" + (", or confirm at a terminal" if has_key else "")
    if not entries:
        raise TrustError(f"this needs an admin's signature: {how}")
    if any(is_protected(entry.rule) for entry in entries):
        raise TrustError(f"this needs an admin's signature, as L2 and L3 rules do: {how}")
    raise TrustError(f"this needs {TRIALS} safe trials, or an admin: give --sandbox, or {how}")


class _Change:
    """The next generation, and the edits that keep its source in step."""

    def __init__(self, authority: Authority, source: Sequence[Path]) -> None:
        parent = open_bundle(authority.bundle, authority.keyring)
        self._parent, self.before = parent, parent.entries
        self.draft = Draft(parent, authority.signer, authority.keyring)
        self._path = authority.bundle
        self._switches = Switches(source) if source else None

    def switch_off(self, entry: Entry) -> None:
        if self._switches:
            self._switches.switch_off(entry)

    def restored(self, entry: Entry) -> Entry:
        """Marked as held unless the source has it, so that the next `sign` does not miss it."""
        now = self.before.get(entry.id)
        if now and now.rule == entry.rule:
            return now
        in_source = self._switches is not None and self._switches.restore(entry)
        return entry._replace(held="" if in_source else entry.held or "restored")

    def commit(self, entries: list[Entry], action: Action, note: str, notes: list[str]) -> Signed:
        bundle, data = self.draft.seal(entries, action, note)
        texts = self._switches.texts() if self._switches else {}
        # The bundle goes last. Killed before that, the rule is still enforced, and `sign` says so.
        write_together({**texts, self._path: data})
        unseen = "No source was found, so none was edited; --rules names it."
        edits = self._switches.notes if self._switches else [unseen]
        return Signed(bundle, [*notes, *edits, *format_notes(bundle, self._parent)])


@contextmanager
def locked_source(authority: Authority) -> Iterator[Sequence[Path]]:
    source = source_for(authority.bundle, authority.rules)
    with locked(authority.bundle, *source, *(rule_files(source) if source else ())):
        yield source


@contextmanager
def _changing(authority: Authority) -> Iterator[_Change]:
    with locked_source(authority) as source:
        yield _Change(authority, source)
