"""What a call must hold before a rule can block it: all that the index knows of a rule.

A need may be met by calls that the rule allows, and never the other way round. The evaluator has
the last word. Needs are made of plain tuples, so that a hook can cache them.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import inf
from typing import Any, TypeAlias

from scarc.gate.literals import LONGEST_LITERAL, required_literals, without_surrogates
from scarc.rules.comparison import PATH_OPS, is_path
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Move,
    Not,
    Predicate,
    Subject,
    Test,
    Truth,
    Variable,
    routes,
)
from scarc.rules.patterns import glob_regex
from scarc.rules.views.path import path_glob_regex, resolve_operand

# In the order in which the index asks: the cheapest and most telling first.
EQUALS, HOLDS, BETWEEN, PRESENT = range(4)

# A variable's name or None, then keys, indexes, and each other step as a tuple of its name.
Address: TypeAlias = tuple[Any, ...]
Need: TypeAlias = tuple[int, Address, tuple[Any, ...]]
Needs: TypeAlias = tuple[Need, ...]

_MOST_WAYS = 32
_MOST_NEEDS = 6
_ANY_CALL: list[Needs] = [()]


def ways_to_block(condition: Predicate) -> list[Needs]:
    """A call that is blocked meets every need of at least one of these."""
    ways = _ways(condition, False)
    return [way if len(way) < 2 else tuple(_merged(way)[:_MOST_NEEDS]) for way in ways]


def subject_at(address: Address) -> Subject:
    root, *steps = address
    moves = (Move(step[0]) if type(step) is tuple else step for step in steps)
    return Subject(tuple(moves), None if root is None else Variable(root))


@lru_cache(maxsize=1024)
def _address(route: Subject) -> Address:
    root = route.root.name if isinstance(route.root, Variable) else None
    return root, *((step.value,) if isinstance(step, Move) else step for step in route.steps)


def _ways(predicate: Predicate, is_negated: bool) -> list[Needs]:
    if isinstance(predicate, Test):
        return _ways_of_test(predicate, is_negated)
    if isinstance(predicate, Not):
        return _ways(predicate.part, not is_negated)
    parts = [_ways(part, is_negated) for part in predicate.parts]
    if isinstance(predicate, And) == is_negated:
        ways = [way for part in parts for way in part]
        return _ANY_CALL if () in ways else ways
    ways = _ANY_CALL
    for part in sorted(parts, key=len):
        if len(ways) == 1 or len(ways) * len(part) <= _MOST_WAYS:
            ways = [(way + more)[: 4 * _MOST_NEEDS] for way in ways for more in part]
    return ways


def _ways_of_test(test: Test, is_negated: bool) -> list[Needs]:
    if is_negated or test.op == "!=" or isinstance(test.operand, Variable):
        return _ANY_CALL
    return [tuple(_needs(route, test)) for route in routes(test.subject)]


def _needs(route: Subject, test: Test) -> Iterator[Need]:
    address, op = _address(route), test.op
    operand: Any = test.operand
    values = operand if op == "in" else (operand,)
    is_resolved = op in PATH_OPS and is_path(route)
    clauses: list[tuple[str, ...]] = []
    if op in ORDER_OPS:
        yield BETWEEN, address, (operand, inf) if op[0] == ">" else (-inf, operand)
        return
    if op in ("==", "in") and values and not is_resolved:
        yield EQUALS, address, tuple(one.value if isinstance(one, Truth) else one for one in values)
        return
    if op == "contains":
        clauses = [(operand.casefold(),)]
    elif op == "matches":
        clauses = required_literals(operand)
    elif op == "like":
        # Resolved against the root, a path keeps just what it has under every `$cwd` and `$home`.
        regex = path_glob_regex(operand, "/", "/") if is_resolved else glob_regex(operand)
        clauses = required_literals(regex)
    elif op != "exists":
        paths = [resolve_operand(one, "/", "/") for one in values if isinstance(one, str)]
        if not any(path.startswith("**") for path in paths):
            clauses = [tuple(path.casefold() for path in paths)]
    usable = [clause for clause in clauses if clause and all(map(_is_searchable, clause))]
    if not usable:
        yield PRESENT, address, ()
    for clause in usable:
        yield HOLDS, address, tuple([literal[-LONGEST_LITERAL:] for literal in clause])
        if max(map(len, clause)) > LONGEST_LITERAL:
            yield HOLDS, address, tuple([literal[:LONGEST_LITERAL] for literal in clause])


def _is_searchable(literal: str) -> bool:
    """A single letter is in nearly every text, and the search cannot hold a lone surrogate."""
    return len(literal) > 1 and without_surrogates(literal) == literal


def _merged(way: Needs) -> list[Need]:
    """Sorted for the index. Bounds on one subject become one range where they share its pick."""
    ranges: dict[Address, tuple[Any, ...]] = {}
    needs = []
    for need in dict.fromkeys(way):
        kind, address, values = need
        if kind == BETWEEN and (Move.EACH.value,) not in address:
            low, high = ranges.get(address, values)
            ranges[address] = max(low, values[0]), min(high, values[1])
        else:
            needs.append(need)
    needs += [(BETWEEN, address, bounds) for address, bounds in ranges.items()]
    return sorted(needs, key=_place)


def _place(need: Need) -> tuple[int, int]:
    kind, _, values = need
    if kind == HOLDS:
        return kind, -min(map(len, values), default=0)
    return kind, kind == BETWEEN and (inf in values or -inf in values)
