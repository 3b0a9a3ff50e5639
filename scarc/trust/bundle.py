"""A generation of signed rules, and its bytes. docs/bundle-format.md describes the same."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from scarc.errors import TrustError
from scarc.rules.model import Rule
from scarc.trust import fields
from scarc.trust.conflict import conflict_sides
from scarc.trust.entry import Entry, decode_entries, encode_entries
from scarc.trust.envelope import Signer, Untrusted, seal, unbase64, unseal
from scarc.trust.keyring import Keyring, raw_key
from scarc.trust.revocation import (
    Revocation,
    decode_lineages,
    decode_revocation,
    encode_revocation,
)
from scarc.trust.stored import digest_of

FORMAT = 2  # the highest that this release reads


class Bundle(NamedTuple):
    """`merged` are the other lineages taken in. `keys` are all that ever signed, trusted or not.

    `history` stays packed: it is for people, and no gate's decision rests on it.
    """

    lineage: str
    merged: tuple[str, ...]
    generation: int
    parent: str | None
    time: int
    keys: list[str]
    signer: str
    entries: dict[str, Entry]
    revocations: tuple[Revocation, ...]
    history: str
    digest: str = ""
    format: int = 1  # the highest level of any of its rules

    @property
    def rules(self) -> list[Rule]:
        return [entry.rule for entry in self.entries.values()]

    @property
    def lineages(self) -> tuple[str, ...]:
        return (self.lineage, *self.merged)


class _NewerFormat(ValueError):
    pass


def encode_bundle(bundle: Bundle, signer: Signer) -> bytes:
    payload = {
        "format": bundle.format,
        "lineage": bundle.lineage,
        "merged": bundle.merged,
        "generation": bundle.generation,
        "parent": bundle.parent,
        "time": bundle.time,
        "keys": bundle.keys,
        "signer": bundle.keys.index(signer.key),
        "rules": encode_entries(bundle.entries.values(), bundle.keys),
        "revocations": [encode_revocation(one, bundle.keys) for one in bundle.revocations],
        "history": bundle.history,
    }
    return seal(fields.compact(payload).encode(), signer)


def decode_bundle(data: bytes, name: object, keyring: Keyring, also: Iterable[str] = ()) -> Bundle:
    """Nothing in the payload is read until a key of `keyring`, or of `also`, is seen to sign it."""
    try:
        payload, signers = unseal(data, [*keyring.keys, *also])
        return _decode_payload(fields.parse(payload), signers, digest_of(data))
    except Untrusted as key:
        problem = f"is signed by the key {key}, which is not in the trust file {keyring.path}"
        if re.fullmatch("SHA256:[A-Za-z0-9+/]{43}", str(key)):  # anyone may have written it
            problem += (
                f"; if its owner confirms it, run `scarc trust add {key}`, "
                "with `--role admin` if they may revoke rules"
            )
    except _NewerFormat as version:
        problem = f"is in format {version}, and this scarc reads up to {FORMAT}; upgrade scarc"
    except ValueError as error:
        repair = "restore it from version control, or delete it and run `scarc init`"
        problem = f"is not a sound bundle: {error}; {repair}"
        if conflict_sides(data):
            problem = "has a merge conflict; resolve any in the rules, and run `scarc sign`"
    raise TrustError(f"{name} {problem}")


def claimed_keys(data: bytes) -> list[str]:
    """The keys that a bundle lists, unverified. None of them gains any trust by that."""
    try:
        envelope = fields.typed(fields.parse(data), dict, "envelope")
        return _keys_in(fields.parse(unbase64(envelope.get("payload"), "payload")))
    except ValueError:
        return []


def _keys_in(payload: object) -> list[str]:
    keys = fields.typed(fields.typed(payload, dict, "payload").get("keys"), list, "keys")
    for key in keys:
        raw_key(fields.typed(key, str, "keys"))
    return keys


def _decode_payload(payload: Any, signers: set[str], digest: str) -> Bundle:
    version = fields.integer(fields.typed(payload, dict, "payload").get("format"), "format", 1)
    if version > FORMAT:
        raise _NewerFormat(version)
    names = "format lineage merged generation parent time keys signer rules revocations history"
    fields.record(payload, "the payload", *names.split())
    keys = _keys_in(payload)
    signer = fields.item(keys, payload["signer"], "signer")
    if signer not in signers:
        raise ValueError("it names a signer who did not sign it")
    generation = fields.integer(payload["generation"], "generation", 1)
    parent = payload["parent"]
    return Bundle(
        lineage=fields.hexadecimal(payload["lineage"], 32, "lineage"),
        merged=decode_lineages(payload["merged"]),
        generation=generation,
        parent=None if parent is None else fields.hexadecimal(parent, 64, "parent"),
        time=fields.timestamp(payload["time"]),
        keys=keys,
        signer=signer,
        entries=decode_entries(payload["rules"], keys, generation),
        revocations=tuple(
            decode_revocation(row, keys, generation)
            for row in fields.rows(payload["revocations"], 2, "revocations")
        ),
        history=fields.typed(payload["history"], str, "history"),
        digest=digest,
        format=version,
    )
