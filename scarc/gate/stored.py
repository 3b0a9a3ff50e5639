"""The parts of a matcher's snapshot, each unpacked only if a call reaches it."""

import marshal
from typing import Any

from scarc.gate.plan import Plan
from scarc.rules.model import Rule


def packed(plan: Plan) -> Any:
    ready, tables = plan
    entries = {id(filed): filed for table in tables.values() for filed in table.values()}
    dumped = {key: marshal.dumps(filed) for key, filed in entries.items()}
    return ready, {
        need: {value: dumped[id(filed)] for value, filed in table.items()}
        for need, table in tables.items()
    }


def store_rule(rule: Rule) -> bytes:
    from scarc.rules.codec import encode_predicate

    name, tools, condition, *rest = rule
    return marshal.dumps((name, tools, encode_predicate(condition), *rest))


def stored_rule(stored: bytes) -> Rule:
    from scarc.rules.decoding import LogicReader

    name, tools, condition, *rest = marshal.loads(stored)
    return Rule(name, tools, LogicReader(tries_patterns=False).predicate(condition), *rest)


class StoredRules:
    def __init__(self, stored: dict[int, bytes]) -> None:
        self._stored = stored

    def __getitem__(self, number: int) -> Rule:
        return stored_rule(self._stored[number])
