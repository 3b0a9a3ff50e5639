"""What a call must hold before a rule can block it: all that the index knows of a rule.

A need may be met by calls that the rule allows, and never the other way round. The evaluator
decides. Needs are made of plain tuples, so that a hook can cache them.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import inf
from typing import Any, TypeAlias, assert_never

from scarc.gate.literals import LONGEST_LITERAL, folded_literals, without_surrogates
from scarc.rules.comparison import PATH_OPS, is_path
from scarc.rules.context import ALWAYS_SUPPLIED
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Arithmetic,
    Either,
    Element,
    Move,
    Not,
    Now,
    Or,
    Past,
    Predicate,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    is_direct,
    is_list,
    routes,
)
from scarc.rules.patterns import glob_regex
from scarc.rules.views.path import path_glob_regex, resolve_operand

# In the order in which the index asks: the cheapest and most telling first.
EQUALS, HOLDS, BETWEEN, PRESENT, ONE_OF = range(5)

# A variable's name or None, then keys, indexes, and each other step as a tuple of its name.
Address: TypeAlias = tuple[Any, ...]
# The values of ONE_OF are Needs, and it has no address.
Need: TypeAlias = tuple[int, Address, tuple[Any, ...]]
Needs: TypeAlias = tuple[Need, ...]


def needs_of(predicate: Predicate, is_negated: bool = False) -> Needs:
    """Wherever the predicate is not false, the call meets all of these."""
    match predicate:
        case Test():
            if is_negated or predicate.op == "!=" or _is_open(predicate):
                return ()
            return _one_of([tuple(_needs(route, predicate)) for route in routes(predicate.subject)])
        case Not(part):
            return needs_of(part, not is_negated)
        case And(parts) | Or(parts):
            each = [needs_of(part, is_negated) for part in parts]
            if isinstance(predicate, And) == is_negated:
                return _one_of(each)
            return tuple(_merged([need for part in each for need in part]))
        case _:
            assert_never(predicate)


def _is_open(test: Test) -> bool:
    """Whether the test can be other than false whatever one walk into the call finds."""
    operand = test.operand
    if isinstance(operand, Subject) or not is_direct(test.subject):
        return True
    if isinstance(operand, Variable):
        return operand.name not in ALWAYS_SUPPLIED or test.op in ORDER_OPS
    if is_list(operand) or isinstance(operand, str | int | float | Truth | None):
        return False
    assert_never(operand)


def _one_of(ways: list[Needs]) -> Needs:
    if len(ways) == 1:
        return ways[0]
    return ((ONE_OF, (), tuple(ways)),) if all(ways) else ()


def subject_at(address: Address) -> Subject:
    root, *steps = address
    moves = (Move(step[0]) if type(step) is tuple else step for step in steps)
    return Subject(tuple(moves), None if root is None else Variable(root))


@lru_cache(maxsize=1024)
def _address(route: Subject) -> Address:
    match route.root:
        case Variable(name):
            root: str | None = name
        case None:
            root = None
        case Either() | Element() | Past() | Now() | Sum() | Arithmetic():
            raise TypeError("only a walk into the call has an address")
        case _:
            assert_never(route.root)
    return root, *((step.value,) if isinstance(step, Move) else step for step in route.steps)


def _needs(route: Subject, test: Test) -> Iterator[Need]:
    address, op = _address(route), test.op
    operand: Any = test.operand
    values = operand if op == "in" else (operand,)
    is_resolved = op in PATH_OPS and is_path(route)
    clauses: list[tuple[str, ...]] = []
    if isinstance(operand, Variable):
        yield PRESENT, address, ()
        return
    if op in ORDER_OPS:
        yield BETWEEN, address, (operand, inf) if op[0] == ">" else (-inf, operand)
        return
    if op in ("==", "in") and values and not is_resolved:
        yield EQUALS, address, tuple(one.value if isinstance(one, Truth) else one for one in values)
        return
    if op == "contains":
        clauses = [(operand.casefold(),)]
    elif op == "matches":
        clauses = folded_literals(operand)
    elif op == "like":
        # Resolved against the root, a path keeps just what it has under every `$cwd` and `$home`.
        regex = path_glob_regex(operand, "/", "/") if is_resolved else glob_regex(operand)
        clauses = folded_literals(regex)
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


def _merged(way: list[Need]) -> list[Need]:
    """Bounds on one subject become one range where they share its pick."""
    ranges: dict[Address, tuple[Any, ...]] = {}
    needs = []
    for need in way:
        kind, address, values = need
        if kind == BETWEEN and (Move.EACH.value,) not in address:
            low, high = ranges.get(address, values)
            ranges[address] = max(low, values[0]), min(high, values[1])
        else:
            needs.append(need)
    return needs + [(BETWEEN, address, bounds) for address, bounds in ranges.items()]
