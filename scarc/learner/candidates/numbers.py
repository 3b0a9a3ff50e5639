"""Bounds on a number or a length, and comparisons of two values."""

import math
import re
from collections.abc import Callable
from itertools import combinations

from scarc.learner.candidates.candidate import Candidate, Place, Pool
from scarc.learner.candidates.table import Rows, Table, finite
from scarc.learner.failures.causes import MISTAKES, Cause
from scarc.learner.weights import once
from scarc.rules.model import (
    Arithmetic,
    Move,
    Op,
    Predicate,
    Subject,
    Test,
    Variable,
    all_of,
    any_of,
    constant,
)
from scarc.rules.numbers import seconds_of
from scarc.rules.patterns import searcher
from scarc.rules.values import Json, text_of

_WHOLE, _LONGEST_WHOLE = "^-?[0-9]+$", 18
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EXCLUDED = re.compile(r"be (?:less|fewer|greater|more) than (?!or)|be [<>] ")
_RANGE = re.compile(
    r"(?:between|range|from|equal to|at least|>=)\W+?(-?\d+(?:\.\d+)?)"
    r"(?: and [a-z <=]*?| to |, ?| ?- ?|\.\.=?)(-?\d+(?:\.\d+)?)\b"
)
_TRUSTED_SAMPLE = 12  # with this many successes, a bound goes halfway from them to the failures
_MOST_COMPARED = 40


def _beyond(place: Place, sign: int, bound: float, *, or_at: bool) -> Test:
    ops: tuple[Op, Op] = (">", ">=") if sign > 0 else ("<", "<=")
    return Test(place.subject, ops[1] if or_at else ops[0], constant(sign * bound + 0.0))


def bounds(
    pool: Pool,
    place: Place,
    value: float,
    *,
    is_length: bool = False,
    is_list: bool = False,
    only: int = 0,
    is_echoed: bool = False,
) -> None:
    """Above and below, or `only` one. The sign is taken out, so that "below" is "above"."""
    if not (is_length or only or place.guard) and _outside_a_range(pool, place, value):
        return
    for sign in (only,) if only else (1, -1):
        _bounds(pool, place, value, sign, is_length=is_length, is_list=is_list, is_echoed=is_echoed)


def _bounds(
    pool: Pool,
    place: Place,
    value: float,
    sign: int,
    *,
    is_length: bool,
    is_list: bool,
    is_echoed: bool,
) -> None:
    stated = pool.mentions.lengths if is_length else pool.mentions.numbers
    own = sign * value
    is_short = is_length and sign < 0 and not place.fact
    if is_short:  # what is absent has a length of 0
        given = Subject(place.subject.steps[:-1], place.subject.root)
        place = place._replace(guard=(*place.guard, Test(given, "exists")))
    features = once("test.above" if sign > 0 else "test.below", "test.length" if is_length else "")

    def guarded(table: Table) -> Rows:
        if is_short:
            return table.beyond(place.column, 1, 0, or_at=False)
        is_word = place.guard[-1:] == (Test(place.subject, "matches", _WHOLE),)
        return table.where(place.column, searcher(_WHOLE)) if is_word else table.rows

    def add(bound: float, or_at: bool, named: str) -> Candidate | None:
        # An error whose numbers are all of something else is not about this value.
        others = [n for n in pool.mentions.numbers if n not in (1, value)]
        is_meant = pool.mentions.limits(1) or Cause.INVALID in pool.causes
        agrees = named == "stated" or not (others and is_meant)
        if pool.mentions.is_about_length and not is_length:
            agrees, named = False, ""
        if is_length and not is_list and not agrees:
            return None
        is_about = pool.mentions.is_about_length or pool.mentions.names_key(place.key)
        fits = [
            Cause.LIMIT,
            Cause.UNEXPLAINED,
        ]
        is_sized = is_about if is_length else pool.mentions.is_about_size or value <= 0
        fits += [Cause.INVALID] if is_sized else []
        return pool.add(
            place,
            _beyond(place, sign, bound, or_at=or_at),
            lambda table: table.beyond(place.column, sign, bound, or_at=or_at) & guarded(table),
            features,
            named=named,
            is_extreme=named != "stated",
            about="the limit" if named == "stated" else text_of(value),
            fits=fits if agrees else [],
        )

    is_excluded = bool(_EXCLUDED.search(pool.mentions.text))
    is_count = bool(place.fact) and is_length  # of the calls before this one
    meant = stated if is_count or pool.mentions.limits(sign) else []
    # Errors repeat the value too, so it is the limit only if no other number can be.
    limits = [sign * n for n in meant if sign * n < own]
    if value in meant and (is_count or (is_excluded and not limits)):
        limits = [own]
    worked = pool.successes.ordered(place.column, pool.within(place)[0], sign)
    # A length is below most numbers, and what worked must come near a limit that is meant.
    if limits and (sign > 0 or not is_length or worked):
        is_near = not worked or max(limits) - worked[-1] <= 4 * (worked[-1] - worked[0] + 1)
        if is_near or sign > 0:
            add(max(limits), is_excluded or is_count, "stated")
    refused = [
        n for n in pool.failures.ordered(place.column, pool.within(place)[1], sign) if n <= own
    ]
    past = [n for n in refused if worked and n > worked[-1]]
    for bound in dict.fromkeys([*refused[:1], *past[:1], own]) if worked else ():
        if is_length and sign < 0 and Cause.LIMIT not in pool.causes and not is_list:
            break
        if bound <= worked[0]:
            continue  # it would spare nothing
        found = add(bound, True, "echo" if is_echoed or value in stated else "")
        if found and not found.is_stated:
            found.direction = sign


def of_a_word(pool: Pool, place: Place, word: str) -> None:
    """Bounds on a word of a command that is a whole number, where other calls may have a name."""
    is_meant = MISTAKES.issuperset(pool.causes) or pool.mentions.limits(1)
    if is_meant and len(word) < _LONGEST_WHOLE and re.search(_WHOLE, word):
        guard = (*place.guard, Test(place.subject, "matches", _WHOLE))
        bounds(pool, place._replace(guard=guard), int(word))


def _outside_a_range(pool: Pool, place: Place, value: float) -> bool:
    """Both ends of a range that the error states, and that holds all that has worked."""
    found = _RANGE.search(pool.mentions.text)
    low, high = map(float, found.groups()) if found else (value, value)
    if low >= high or low <= value <= high:
        return False
    outside = pool.add(
        place,
        any_of(_beyond(place, -1, -low, or_at=False), _beyond(place, 1, high, or_at=False)),
        lambda table: (
            table.beyond(place.column, -1, -low, or_at=False)
            | table.beyond(place.column, 1, high, or_at=False)
        ),
        once("test.above"),
        named="stated",
        about="the limit",
        fits=[Cause.LIMIT, Cause.INVALID, Cause.UNEXPLAINED],
    )
    return bool(outside and not outside.successes)


def settled(pool: Pool, part: Candidate, within: Rows, failures: Rows) -> Predicate:
    """A bound that nothing states goes into the gap between the successes and the failures.

    The more successes there are `within` the rule's other tests, the nearer to them it goes.
    """
    place, sign = part.place, part.direction
    worked = pool.successes.ordered(place.column, within, sign)
    high = pool.failures.ordered(place.column, failures, sign)[0]
    if not worked or worked[-1] >= high:
        return part.predicate
    low, count = (
        worked[-1],
        pool.successes.count(within & pool.successes.column(place.column).present),
    )
    share = 1 / (1 + (count / _TRUSTED_SAMPLE) ** 2)
    start = low + (high - low) * share if share > 0.02 else low
    end = start + (high - start) / 3
    step = 10.0 ** math.ceil(math.log10(max(abs(high), abs(low))))
    is_whole = all(number.is_integer() for number in (*worked, high))
    if is_whole:
        start = min(round(start), high - 1)
        end = max(start, math.floor(end))
    for _ in range(20):
        for size in (step, step / 2):
            if start <= (bound := round(math.ceil(start / size) * size, 12)) <= end:
                return all_of(*place.guard, _beyond(place, sign, bound, or_at=False))
        step /= 10
    return part.predicate


def pairs(pool: Pool) -> None:
    """Two values that are equal, unequal or in an order, as they are in no success."""
    scalars = pool.scalars[:_MOST_COMPARED]
    for (one, value), (other, second) in combinations(scalars, 2):
        is_total = [isinstance(p.subject.root, Arithmetic) for p in (one, other)]
        if is_total[1]:
            one, value, other, second = other, second, one, value
        if all(is_total) or (other.subject.root is None and any(is_total)):
            continue
        if one.subject.root is not None and not any(is_total):
            continue  # one side is the call's own
        texts = text_of(value), text_of(second)
        measure = _seconds if all(map(_DATE.match, texts)) else finite
        left, right = measure(value), measure(second)
        if texts[0] == texts[1]:
            _compare(pool, one, "==", other, _equal)
        elif _equal(pool.successes, one, other):
            _compare(pool, one, "!=", other, lambda t, a, b: _both(t, a, b) & ~_equal(t, a, b))
        if left is not None and right is not None and left != right:
            _compare(
                pool,
                one,
                ">" if left > right else "<",
                other,
                _order(measure, left > right),
                is_time=measure is _seconds,
            )


def _compare(
    pool: Pool,
    one: Place,
    op: Op,
    other: Place,
    rows: Callable[[Table, Place, Place], Rows],
    *,
    is_time: bool = False,
) -> None:
    both = _both(pool.successes, one, other)
    if not both or rows(pool.successes, one, other):
        return
    left, right = (p.subject.then(Move.TIME) if is_time else p.subject for p in (one, other))
    operand: Subject | Variable = right
    if isinstance(right.root, Variable) and not right.steps:
        operand = right.root
    is_named = pool.mentions.names_key(other.key)
    guard = one.guard + other.guard
    if op == "!=":
        guard += tuple(Test(p.subject, "exists") for p in (one, other) if not p.guard)
    kind = other.kind if other.subject.root else "argument"
    narrowing = math.log2(
        (pool.successes.count(pool.successes.column(one.column).present) + 1)
        / (pool.successes.count(both) + 1)
    )
    pool.add(
        one._replace(kind=kind, guard=guard),
        Test(left, op, operand),
        lambda table: rows(table, one, other),
        (("test.pair", 1), ("at.choice", math.log2(len(pool.scalars))), ("value.bits", narrowing)),
        named="key" if is_named else "",
        about=other.key,
        fits=[Cause.STATE, Cause.LIMIT, Cause.UNEXPLAINED, *([Cause.INVALID] if is_named else [])],
    )


def _seconds(value: Json) -> float | None:
    seconds = seconds_of(value)
    return None if seconds is None else float(seconds)


def _both(table: Table, one: Place, other: Place) -> Rows:
    return table.column(one.column).present & table.column(other.column).present


def _equal(table: Table, one: Place, other: Place) -> Rows:
    left, right = table.column(one.column).values, table.column(other.column).values
    rows = 0
    for value in left.keys() & right.keys():
        rows |= left[value] & right[value]
    return rows


def _order(
    measure: Callable[[Json], float | None], is_greater: bool
) -> Callable[[Table, Place, Place], Rows]:
    def rows(table: Table, one: Place, other: Place) -> Rows:
        sides = (one, other) if is_greater else (other, one)
        cells = [
            (number, side, rows)
            for side, place in enumerate(sides)
            for value, rows in table.column(place.column).values.items()
            if (number := measure(value)) is not None
        ]
        found = smaller = 0
        for _, side, rows in sorted(cells):
            if side:
                smaller |= rows
            else:
                found |= rows & smaller
        return found

    return rows
