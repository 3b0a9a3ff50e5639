"""Chooses the need by which one branch of the index files each of its rules."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any, TypeAlias

from scarc.gate.needs import BETWEEN, EQUALS, HOLDS, ONE_OF, Address, Need, Needs

PendingRule: TypeAlias = tuple[int, Needs]  # a rule's number, and the needs not yet met
# The rules that need nothing more, and the others by the kind, address and value of one need.
Plan: TypeAlias = tuple[list[int], dict[tuple[int, Address], dict[Any, list[PendingRule]]]]

_MOST_NEEDS = 8  # past these, evaluating the rule is quicker than asking on


def make_plan(entries: list[PendingRule]) -> Plan:
    """Among a rule's equalities it asks the one that most rules share, so that lookups are few.

    Of two that are shared alike, it asks the one with more values, which fewer calls meet.
    """
    sharing: Counter[Address] = Counter()
    variety: dict[Address, set[Any]] = {}
    for _, needs in entries:
        for address, values in dict(_equalities(needs)).items():
            sharing[address] += 1
            variety.setdefault(address, set()).add(values)
    ready: list[int] = []
    tables: dict[tuple[int, Address], dict[Any, list[PendingRule]]] = {}

    def cost(need: Need) -> tuple[int, ...]:
        kind, address, values = need
        if kind == EQUALS:
            return kind, -sharing[address], -len(variety[address])
        if kind == HOLDS:
            return kind, -min(map(len, values))
        if kind == ONE_OF:
            return max((min(map(cost, way)) for way in values), default=(EQUALS, 0))
        return kind, kind == BETWEEN and (inf in values or -inf in values)

    def file(number: int, needs: Needs, later: Needs) -> None:
        chosen, *others = sorted(needs, key=cost) if len(needs) > 1 else needs
        kind, address, values = chosen
        entry = number, (*others, *later)[:_MOST_NEEDS]
        if kind == ONE_OF:
            for way in values:
                file(number, way, entry[1])
            return
        table = tables.setdefault((kind, address), {})
        for value in {*values} if kind in (EQUALS, HOLDS) else (values,):
            table.setdefault(value, []).append(entry)

    for number, needs in entries:
        if needs:
            file(number, needs, ())
        else:
            ready.append(number)
    for table in tables.values():
        # The values of one `in` list share their entries, and so lead to one branch.
        alike: dict[tuple[int, ...], list[PendingRule]] = {}
        for value, filed in table.items():
            table[value] = alike.setdefault(tuple(map(id, filed)), filed)
    return ready, tables


def _equalities(needs: Needs) -> Iterator[tuple[Address, tuple[Any, ...]]]:
    for kind, address, values in needs:
        if kind == EQUALS:
            yield address, values
        elif kind == ONE_OF:
            for way in values:
                yield from _equalities(way)
