"""One rule of a bundle, with who first signed it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from scarc.rules.codec import logic_id, logic_text
from scarc.rules.decoding import LogicReader
from scarc.rules.limits import MAX_RULES
from scarc.rules.model import RISKS, Rule
from scarc.rules.notation import is_name
from scarc.trust import fields
from scarc.trust.standing import SIGNED_MODES

# Why a bundle holds a rule that its source does not. The empty text: it is in the source.
Held: TypeAlias = Literal["", "covered", "unproved", "kept", "merged", "restored"]

_HELD = get_args(Held)


class Entry(NamedTuple):
    """`logic` is the text that `id` is the hash of. `since` is the generation that added it."""

    id: str
    logic: str
    rule: Rule
    since: int
    signer: str
    held: Held = ""


def entry_for(rule: Rule, since: int = 0, signer: str = "") -> Entry:
    logic = logic_text(rule)
    return Entry(logic_id(logic), logic, rule, since, signer)


def encode_entries(entries: Iterable[Entry], keys: Sequence[str]) -> list[list[Any]]:
    index = {key: place for place, key in enumerate(keys)}
    return [
        [r.name, logic, r.risk, r.mode, r.reason, r.instead, since, index[signer], held]
        for _, logic, r, since, signer, held in entries
    ]


def decode_entries(value: object, keys: list[str], latest: int) -> dict[str, Entry]:
    """By id. Ids are worked out here and never taken on the signer's word."""
    rows = fields.rows(value, 9, "rules")
    if len(rows) > MAX_RULES:
        raise ValueError(f"it is past the limit of {MAX_RULES:,} rules")
    read = LogicReader().read
    entries: dict[str, Entry] = {}
    for name, logic, risk, mode, reason, instead, since, signer, held in rows:
        if not (
            type(name) is type(logic) is type(reason) is type(instead) is str
            and type(since) is type(signer) is int
            and is_name(name)
            and risk in RISKS
            and mode in SIGNED_MODES
            and held in _HELD
            and 1 <= since <= latest
            and 0 <= signer < len(keys)
        ):
            raise ValueError(f"rule {len(entries) + 1} has a malformed field")
        try:
            tools, patterns, condition = read(logic)
        except ValueError as error:
            raise ValueError(f"in the rule {name}, {error}") from None
        rule = Rule(name, tools, condition, patterns, risk, mode, reason, instead)
        identity = logic_id(logic)
        if identity in entries:
            raise ValueError(f"the rule {name} is there twice")
        entries[identity] = Entry(identity, logic, rule, since, keys[signer], held)
    return entries
