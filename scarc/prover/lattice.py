"""Siblings, which are rules that differ in one place, and their least upper bound."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias, TypeGuard

from scarc.prover.proof.subjects import is_set
from scarc.rules.codec import canonical
from scarc.rules.model import (
    ORDER_OPS,
    Or,
    Predicate,
    Rule,
    Subject,
    Test,
    Variable,
    all_of,
    any_of,
    conjuncts,
    is_list,
    tests_in,
)
from scarc.rules.values import Json

# What siblings differ in: their tests on one subject, their tools, or what follows a shared guard.
Difference: TypeAlias = Literal["values", "tools", "tests"]

DIFFERENCES: tuple[Difference, ...] = ("values", "tools", "tests")

_canonical = lru_cache(maxsize=65536)(canonical)


def families(rule: Rule, difference: Difference) -> Iterator[object]:
    """Keys that the rule shares with its siblings."""
    parts = frozenset(map(_canonical, conjuncts(rule.condition)))
    if difference == "tools":
        yield rule.mode, parts
        return
    common = rule.mode, frozenset(rule.tools), frozenset(rule.tool_patterns)
    about: dict[frozenset[Subject], list[Predicate]] = {}
    for part in map(_canonical, conjuncts(rule.condition)):
        about.setdefault(frozenset(test.subject for test in tests_in(part)), []).append(part)
    for subjects, own in about.items():
        guard = parts.difference(own)
        if difference == "values":
            yield common, guard, subjects
        elif guard:
            yield common, guard


def least_upper_bound(siblings: Sequence[Rule], intact: Container[Test] = ()) -> Rule:
    """The first, widened to block what any of them does. Tests in `intact` join no list."""
    each = [{_canonical(part): part for part in conjuncts(one.condition)} for one in siblings]
    shared = set(each[0]).intersection(*each)
    rests = [all_of(*(part for key, part in one.items() if key not in shared)) for one in each]
    parts = [part for key, part in each[0].items() if key in shared]
    if all(map(conjuncts, rests)):
        place = next(at for at, key in enumerate(each[0]) if key not in shared)
        parts.insert(place, _union(rests, intact))
    return siblings[0]._replace(
        tools=tuple(dict.fromkeys(chain(*(one.tools for one in siblings)))),
        tool_patterns=tuple(dict.fromkeys(chain(*(one.tool_patterns for one in siblings)))),
        condition=all_of(*parts),
        risk=max(one.risk for one in siblings),
    )


def options(part: Predicate) -> list[Predicate]:
    """Conditions that, joined by `or`, are this one."""
    if isinstance(part, Or):
        return [option for one in part.parts for option in options(one)]
    if isinstance(part, Test) and part.op == "in" and is_list(part.operand):
        # An empty list is no empty `or`: it is undecided where its subject is.
        return [Test(part.subject, "==", value) for value in part.operand] or [part]
    return [part]


def hull(part: Predicate) -> Predicate | None:
    """The one range that holds all of some numbers and ranges, with the gaps between them."""
    ranges = []
    for option in options(part):
        if isinstance(option, Test) and option.op == "==" and type(option.operand) in (int, float):
            option = all_of(option._replace(op=">="), option._replace(op="<="))
        if (found := _range(option)) is None:
            return None
        ranges.append(found)
    first, last = min(ranges, key=lambda one: one.start), max(ranges, key=lambda one: one.end)
    return all_of(*first.lower, *last.upper)


def slices(condition: Predicate, cuts: Iterable[Test]) -> list[Predicate]:
    """Conditions that, joined by `or`, are this one: a range in it, cut where other tests turn."""
    parts = conjuncts(condition)
    edges: dict[Subject, set[tuple[Json, int]]] = {}
    for cut in filter(_is_bound, cuts):
        edges.setdefault(cut.subject, set()).add((cut.operand, int(cut.op in (">", "<="))))
    for subject in dict.fromkeys(part.subject for part in parts if _is_bound(part)):
        ends = [part for part in parts if _is_bound(part) and part.subject == subject]
        whole = _range(all_of(*ends))
        if whole is None or is_set(subject):
            continue
        if inside := sorted(e for e in edges.get(subject, ()) if whole.start < e <= whole.end):
            lowers = [(Test(subject, ">" if above else ">=", at),) for at, above in inside]
            uppers = [(Test(subject, "<=" if above else "<", at),) for at, above in inside]
            rest = [part for part in parts if part not in ends]
            pairs = zip([whole.lower, *lowers], [*uppers, whole.upper], strict=True)
            return [all_of(*rest, *lower, *upper) for lower, upper in pairs]
    return []


def _is_bound(part: Predicate) -> TypeGuard[Test]:
    return isinstance(part, Test) and part.op in ORDER_OPS and isinstance(part.operand, int | float)


def _union(conditions: Iterable[Predicate], intact: Container[Test]) -> Predicate:
    kinds: dict[tuple[str, Json], list[Json]] = {}
    for option in chain(*(one.parts if isinstance(one, Or) else [one] for one in conditions)):
        if isinstance(option, Test) and _is_equality(option) and option not in intact:
            values: Json = option.operand if option.op == "in" else [option.operand]
            kinds.setdefault(("list", option.subject), []).extend(values)
        elif (found := _range(option)) is not None:
            kinds.setdefault(("range", next(tests_in(option)).subject), []).append(found)
        else:
            kinds["other", option] = []
    joined: list[Predicate] = []
    for (kind, key), items in kinds.items():
        if kind == "list":
            listed = tuple(dict.fromkeys(items))
            joined.append(Test(key, "==", *listed) if len(listed) == 1 else Test(key, "in", listed))
        else:
            joined += _joined_ranges(items) if kind == "range" else [key]
    return any_of(*joined)


def _is_equality(test: Test) -> bool:
    return test.op in ("==", "in") and not isinstance(test.operand, Variable | Subject)


class _Range(NamedTuple):
    """An end is a number, then -1, 0 or 1 for just below it, at it or just above it."""

    start: tuple[Json, int]
    end: tuple[Json, int]
    lower: tuple[Test, ...]
    upper: tuple[Test, ...]


def _range(condition: Predicate) -> _Range | None:
    parts = conjuncts(condition)
    tests = list(filter(_is_bound, parts))
    lower, upper = (tuple(test for test in tests if test.op[0] == sign) for sign in "><")
    if len(tests) < len(parts) or len({test.subject for test in tests}) != 1:
        return None
    # With `[*]`, two ends may be met by two elements.
    if len(lower) > 1 or len(upper) > 1 or (len(tests) > 1 and is_set(tests[0].subject)):
        return None
    start = (lower[0].operand, int(lower[0].op == ">")) if lower else (-math.inf, 0)
    end = (upper[0].operand, -int(upper[0].op == "<")) if upper else (math.inf, 0)
    return _Range(start, end, lower, upper)


def _joined_ranges(ranges: list[_Range]) -> list[Predicate]:
    joined: list[_Range] = []
    for one in sorted(ranges, key=lambda one: one.start):
        last = joined[-1] if joined else None
        touches = last is not None and one.start <= (last.end[0], last.end[1] + 1)
        # A range with no end at all would be no test, and true of an absent value too.
        if last is None or not touches or not (last.lower or one.upper):
            joined.append(one)
        elif one.end > last.end:
            joined[-1] = last._replace(end=one.end, upper=one.upper)
    return [all_of(*one.lower, *one.upper) for one in joined]
