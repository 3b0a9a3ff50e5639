"""What there is to say of a sound bundle: its source, its revocations, and this user's gates."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scarc.errors import RuleError, TrustError
from scarc.terminal import counted
from scarc.trust.admission import admit
from scarc.trust.bundle import Bundle
from scarc.trust.decisions import Memory, accept
from scarc.trust.history import history_of
from scarc.trust.keyring import Keyring, fingerprint
from scarc.trust.locations import FilePath, kept_path, memory_path
from scarc.trust.memory import recall
from scarc.trust.stored import read_bytes


class Verified(NamedTuple):
    """`quarantined` are the names of rules that are in the source and not, as written, signed."""

    bundle: Bundle
    quarantined: list[str]
    warnings: list[str]


def verify(
    path: Path, keyring: Keyring, rules: Sequence[Path] = (), baseline: Path | None = None
) -> Verified:
    """Raises TrustError unless the bundle is sound."""
    bundle, _ = admit(path, read_bytes(path, "bundle"), keyring, baseline=baseline)
    history_of(bundle)
    warnings = [*_orphan_warnings(bundle, keyring), *memory_warnings(path, bundle, keyring)]
    try:
        quarantined = _quarantined(bundle, source_for(path, rules))
    except RuleError:
        if rules:
            raise
        quarantined = []
        warnings.append(
            "the source has errors, so no quarantined rule is listed; run `scarc check`"
        )
    return Verified(bundle, quarantined, warnings)


def source_for(bundle: Path, given: Sequence[Path]) -> Sequence[Path]:
    """RULES where it was given; else `scars/` beside the bundle, or here; else nothing."""
    folders = bundle.parent / "scars", Path("scars")
    usual = [folder for folder in folders if folder.is_dir() or folder.is_symlink()]
    return given or usual[:1]


def _quarantined(bundle: Bundle, source: Sequence[Path]) -> list[str]:
    from scarc.signing.inheritance import Succession
    from scarc.signing.source_entries import source_entries

    signed = Succession(bundle.entries.values())
    entries = source_entries(source, bundle.entries.values()).entries if source else []
    return [entry.rule.name for entry in entries if not signed.holds(entry)]


def _orphan_warnings(bundle: Bundle, keyring: Keyring) -> list[str]:
    admins = keyring.admins
    authors = [
        one.author
        for one in bundle.revocations
        if one.statement.trials is None and not one.is_by(admins)
    ]
    return [
        f"{fingerprint(key)} signed {counted(authors.count(key), 'revocation')} and is not a "
        "trusted admin, so a gate that still holds those rules refuses this bundle; if the key "
        "was an admin's, run `scarc sign --adopt OLD_KEY.pub`"
        for key in dict.fromkeys(authors)
    ]


def memory_warnings(path: FilePath, bundle: Bundle, keyring: Keyring) -> list[str]:
    if why := memory_refusal(recall(path, bundle.digest), bundle, keyring):
        return [f"this user's hooks and proxy will refuse the bundle: {why}\nhelp: {way_out(path)}"]
    return []


def memory_refusal(memory: Memory | None, bundle: Bundle, keyring: Keyring) -> str:
    """Why a gate with this memory would refuse the bundle, or nothing."""
    try:
        accept(memory, bundle, keyring.admins)
    except TrustError as refusal:
        return str(refusal)
    return ""


def way_out(path: FilePath) -> str:
    """This is told to a person, and not in the refusal that a model reads."""
    kept = kept_path(path) if os.path.exists(kept_path(path)) else "FILE"
    return (
        f"merge the bundle that they last accepted, with `scarc sign --merge {shlex.quote(kept)}`; "
        f"or bring it back, as with `git checkout BRANCH -- scars {Path(path).name}`; "
        f"or make them forget it by deleting {memory_path(path)}"
    )
