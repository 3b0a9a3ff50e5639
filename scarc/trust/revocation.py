"""A signed statement that rules may go. It has signatures of its own, apart from the bundle's,
because the operators who sign later generations must not be able to write one for an admin.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

from scarc.trust import fields
from scarc.trust.envelope import Signer, is_signed
from scarc.trust.standing import Standing, read_standing

STATEMENT_TYPE = "application/vnd.scarc.revocation+json"


class Revoked(NamedTuple):
    """A rule, with the standing that the revocation's author saw it have.

    `heirs` are the L2 and L3 rules, by id, that take its place. It may go only if they stay.
    """

    id: str
    name: str
    standing: Standing
    heirs: dict[str, Standing]


class Trials(NamedTuple):
    """Safe runs in a sandbox, the distinct calls that they used, and the real ones of those."""

    safe: int
    distinct: int
    recorded: int


# In a statement that only records a removal, and is nobody's word for it.
NO_TRIALS = Trials(0, 0, 0)


class Statement(NamedTuple):
    """`generation` is the first without the rules. `trials` is None for an admin's word."""

    lineages: tuple[str, ...]
    generation: int
    time: int
    why: str
    rules: tuple[Revoked, ...]
    trials: Trials | None = None

    def effect(self) -> Hashable:
        """All of it but the texts, which a purge may change."""
        rules = tuple((rule.id, rule.standing, *rule.heirs.items()) for rule in self.rules)
        return self.lineages, self.generation, self.time, rules


class Revocation(NamedTuple):
    """`text` is the statement as it was signed. The first signature is its author's."""

    statement: Statement
    text: str
    signatures: dict[str, str]

    @property
    def author(self) -> str:
        return next(iter(self.signatures))

    def is_by(self, admins: Collection[str]) -> bool:
        return self.statement.trials is None and any(key in admins for key in self.signatures)

    def signed(self, signer: Signer) -> Revocation:
        if signer.key in self.signatures:
            return self
        signature = signer.signature(STATEMENT_TYPE, self.text.encode())
        return self._replace(signatures={**self.signatures, signer.key: signature})


def issue(statement: Statement, signer: Signer) -> Revocation:
    rules = [
        [rule.id, rule.name, *rule.standing, [[heir, *owed] for heir, owed in rule.heirs.items()]]
        for rule in statement.rules
    ]
    trials = statement.trials._asdict() if statement.trials else None
    text = fields.compact(statement._asdict() | {"rules": rules, "trials": trials})
    return Revocation(statement, text, {}).signed(signer)


def encode_revocation(revocation: Revocation, keys: Sequence[str]) -> list[Any]:
    return [revocation.text, [[keys.index(key), sig] for key, sig in revocation.signatures.items()]]


def decode_revocation(row: list[Any], keys: list[str], latest: int) -> Revocation:
    """Every signature must be true. Whose count is for the trust file to say, later."""
    text = fields.typed(row[0], str, "statement")
    signatures = {
        fields.item(keys, index, "signatures"): signature
        for index, signature in fields.rows(row[1], 2, "signatures")
    }
    if not signatures or not all(
        is_signed(key, signature, STATEMENT_TYPE, text.encode())
        for key, signature in signatures.items()
    ):
        raise ValueError("a revocation's signature is missing or false")
    return Revocation(_decode_statement(text, latest), text, signatures)


def decode_lineages(value: object) -> tuple[str, ...]:
    lineages = fields.typed(value, list, "lineages")
    return tuple(fields.hexadecimal(lineage, 32, "lineage") for lineage in lineages)


def _decode_statement(text: str, latest: int) -> Statement:
    lineages, generation, time, why, rules, trials = fields.record(
        fields.parse(text), "a revocation", *Statement._fields
    )
    if trials is not None:
        counts = fields.record(trials, "trials", *Trials._fields)
        trials = Trials(*(fields.integer(count, "trials") for count in counts))
    return Statement(
        decode_lineages(lineages),
        fields.integer(generation, "a revocation's generation", 1, latest),
        fields.timestamp(time),
        fields.typed(why, str, "why"),
        tuple(_decode_revoked(*row) for row in fields.rows(rules, 5, "a revocation's rules")),
        trials,
    )


def _decode_revoked(
    rule_id: object, name: object, risk: object, mode: object, heirs: object
) -> Revoked:
    return Revoked(
        fields.hexadecimal(rule_id, 64, "id"),
        fields.typed(name, str, "name"),
        read_standing(risk, mode),
        {
            fields.hexadecimal(heir, 64, "id"): read_standing(*owed)
            for heir, *owed in fields.rows(heirs, 3, "heirs")
        },
    )
