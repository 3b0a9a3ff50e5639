"""Rules inside a matcher's snapshot, each unpacked only if a call makes it a candidate."""

import marshal

from scarc.rules.codec import decode_predicate, encode_predicate
from scarc.rules.model import Rule


def store_rule(rule: Rule) -> bytes:
    name, tools, condition, *rest = rule
    return marshal.dumps((name, tools, encode_predicate(condition), *rest))


class StoredRules:
    def __init__(self, stored: dict[int, bytes]) -> None:
        self._stored = stored

    def __getitem__(self, number: int) -> Rule:
        name, tools, condition, *rest = marshal.loads(self._stored[number])
        return Rule(name, tools, decode_predicate(condition), *rest)
