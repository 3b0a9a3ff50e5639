"""A bundle's rules, signers and history as plain JSON values."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, TypeAlias

from scarc.rules.notation import predicate_text, tools_text
from scarc.trust.bundle import Bundle
from scarc.trust.entry import Entry
from scarc.trust.history import history_of
from scarc.trust.keyring import Keyring, fingerprint
from scarc.trust.revocation import Revocation

Facts: TypeAlias = dict[str, Any]
_Who: TypeAlias = Callable[[str], Facts]


def summary(bundle: Bundle, keyring: Keyring) -> Facts:
    return {
        "format": bundle.format,
        "lineage": bundle.lineage,
        "merged": list(bundle.merged),
        "generation": bundle.generation,
        "digest": bundle.digest,
        "parent": bundle.parent,
        "time": _time(bundle.time),
        "signer": _signer(keyring, bundle.signer),
    }


def inspect(bundle: Bundle, keyring: Keyring) -> Facts:
    who = cache(partial(_signer, keyring))
    return summary(bundle, keyring) | {
        "signers": list(map(who, bundle.keys)),
        "rules": [_rule(entry, who) for entry in bundle.entries.values()],
        "history": _history(bundle, who),
        "revocations": [_revocation(revocation, who) for revocation in bundle.revocations],
    }


def signer_text(signer: Facts) -> str:
    words = signer["role"] or "untrusted key", signer["comment"], f"({signer['key'][:19]})"
    return " ".join(filter(None, words))


def brief(tools: str, condition: str) -> str:
    """A standard rule, with its lets written out, would fill a screen."""
    return f"{_cut(tools, 30)}: {_cut(condition, 160)}"


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width] + "…"


def _signer(keyring: Keyring, key: str) -> Facts:
    """The role and the name come from the trust file: a bundle never vouches for its own keys."""
    role, comment = keyring.keys.get(key, (None, ""))
    return {"key": fingerprint(key), "role": role, "comment": comment}


def _time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _rule(entry: Entry, who: _Who) -> Facts:
    rule = entry.rule
    return {
        "name": rule.name,
        "id": entry.id,
        "tools": tools_text(rule),
        "condition": predicate_text(rule.condition),
        "risk": rule.risk,
        "mode": rule.mode,
        "reason": rule.reason,
        "instead": rule.instead,
        "since": entry.since,
        "signer": who(entry.signer),
        "held": entry.held or None,
    }


def _history(bundle: Bundle, who: _Who) -> list[Facts]:
    """Walks back from the present, undoing each event, and gives the oldest first."""
    entries = dict(bundle.entries)
    added: dict[int, dict[str, str]] = defaultdict(dict)
    for key, entry in entries.items():
        added[entry.since][key] = entry.rule.name
    history = []
    for event in reversed(history_of(bundle)):
        new, before = added.pop(event.generation, {}), event.before
        history.append(
            {
                "generation": event.generation,
                "time": _time(event.time),
                "signer": who(event.signer),
                "action": event.action,
                "note": event.note,
                "added": list(new.values()),
                "changed": [old.rule.name for key, old in before.items() if key in entries],
                "removed": [old.rule.name for key, old in before.items() if key not in entries],
            }
        )
        for key in new:
            entries.pop(key, None)
        for key, old in before.items():
            entries[key] = old
            added[old.since][key] = old.rule.name
    return history[::-1]


def _revocation(revocation: Revocation, who: _Who) -> Facts:
    statement = revocation.statement
    return {
        "generation": statement.generation,
        "lineages": list(statement.lineages),
        "time": _time(statement.time),
        "why": statement.why,
        "signers": list(map(who, revocation.signatures)),
        "trials": statement.trials._asdict() if statement.trials else None,
        "rules": [
            {"name": rule.name, "id": rule.id, "heirs": list(rule.heirs)}
            for rule in statement.rules
        ],
    }
