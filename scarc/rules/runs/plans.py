"""What a table must hold to answer one use of a list of the run in constant time.

The tests of a list's filters are sorted into four kinds. *Fixed* tests look at the element alone,
and are tried once, when it is added. *Keys* set a field of the element equal to something outside
it, and choose a group. A *window* bounds its time or step. If there is any *other* test, the
group's rows are kept and tried one by one.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias

from scarc.rules.codec import encode_predicate, encode_subject
from scarc.rules.model import (
    ORDER_OPS,
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Now,
    Op,
    Part,
    Past,
    Predicate,
    Step,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    all_of,
    children,
    conjuncts,
    is_direct,
    split_filters,
    subjects_in,
    terms_of,
    uses_element,
)
from scarc.rules.runs.elements import Kept, kept_for

# What a group holds: a number, running totals, its first or last row, or all of its rows.
Layout: TypeAlias = Literal["total", "window", "first", "last", "rows"]
# What is asked of a list. "list" is any element but an end, or a sum that needs picks.
Use: TypeAlias = Literal["exists", "count", "sum", "first", "last", "list"]

SAME = Subject(("same",), Element())
_ORDERED = (Subject(("time",), Element()), Subject(("step",), Element()))
_MIRRORED: dict[Op, Op] = {"==": "==", ">": "<", "<": ">", ">=": "<=", "<=": ">="}


class Key(NamedTuple):
    """A field of the element, and what it must equal. For `.same`, that is the call itself."""

    field: Subject
    other: Subject | Variable | None

    @property
    def is_path(self) -> bool:
        return self.field.steps[-1] is Move.PATH


class Window(NamedTuple):
    """The test `field op bound`."""

    field: Subject
    op: Op
    bound: Subject


class Plan(NamedTuple):
    """One table. Its `id` leaves out all that is outside the element, so a new cap keeps it."""

    id: str
    past: Past
    layout: Layout
    fixed: tuple[Predicate, ...]  # one for each filter, as each has its own picks
    keys: tuple[Key, ...]
    window: Window | None
    summed: tuple[Step, ...] | None
    has_other_tests: bool
    takes_lists: bool  # whether a row may be in the group of each value of its key
    tried: Kept  # what the filters and the steps after them need
    given: Kept  # what the steps after them need


class Planner:
    """Plans the uses of one condition. Its subjects share what is kept of an element."""

    def __init__(self, condition: Predicate) -> None:
        self._uses = list(_uses_in(condition))

    def plans(self) -> list[Plan]:
        return [self.plan(subject, use) for subject, use, _ in self._uses]

    def plan(self, subject: Subject, use: Use) -> Plan:
        past, (filters, tail) = subject.root, split_filters(subject)
        assert isinstance(past, Past)
        fixed, keys, window, has_other_tests = _sorted_tests(filters, past)
        layout: Layout
        if use == "exists" or use == "count" or use == "sum":
            layout = "rows" if has_other_tests else "window" if window else "total"
        else:
            layout = "rows" if has_other_tests or window or use == "list" else use
        if layout == "rows" and window:
            window, has_other_tests = None, True
        summed = tail if use == "sum" else None
        if use == "exists" or use == "count" or use == "sum":
            after = [_leading_keys(summed)] if summed else []
        else:
            after = [path for one, _, path in self._uses if one.root == past and path is not None]
        inside = [_leading_keys(one.steps) for f in filters for one in _own_subjects(f.predicate)]
        tried, given = kept_for([*inside, *after]), kept_for(after)
        is_counted = use not in ("exists", "first", "last") or layout == "rows"
        takes_lists = not is_counted and not fixed and len(keys) == 1
        fields = [(encode_subject(key.field), isinstance(key.other, Variable)) for key in keys]
        described = [
            encode_subject(Subject(summed or (), past)),
            [layout, has_other_tests, takes_lists, tried, given, window and window.field.steps],
            [fields, *map(encode_predicate, fixed)],
        ]
        id = sha256(json.dumps(described).encode()).hexdigest()[:16]
        return Plan(
            id,
            past,
            layout,
            fixed,
            keys,
            window,
            summed,
            has_other_tests,
            takes_lists,
            tried,
            given,
        )


def use_of(subject: Subject, *, is_summed: bool = False) -> Use:
    _, tail = split_filters(subject)
    if not tail:
        return "exists"
    if tail[0] is Move.LEN:
        return "count"
    if isinstance(tail[0], int):
        return "first" if tail[0] == 0 else "last" if tail[0] == -1 else "list"
    return "sum" if is_summed and is_direct(Subject(tail)) else "list"


def _uses_in(
    part: Part, around: Part | None = None
) -> Iterator[tuple[Subject, Use, tuple[str, ...] | None]]:
    """Each subject on a list of the run, its use, and the keys that it reads of one element."""
    if isinstance(part, Subject) and isinstance(part.root, Past):
        use = use_of(part, is_summed=isinstance(around, Subject) and around.root == Sum(part))
        _, tail = split_filters(part)
        tail = tail[1:] if tail and isinstance(tail[0], int) else tail
        only_exists = not tail and isinstance(around, Test) and around.op == "exists"
        yield part, use, None if only_exists or use in ("count", "sum") else _leading_keys(tail)
    for child in children(part):
        yield from _uses_in(child, part)


def _leading_keys(steps: tuple[Step, ...]) -> tuple[str, ...]:
    keys = []
    for step in steps:
        if not isinstance(step, str):
            break
        keys.append(step)
    return tuple(keys)


def _own_subjects(part: Part) -> Iterator[Subject]:
    """The subjects that begin at the filter's own `.`."""
    if not isinstance(part, Subject):
        for child in children(part):
            yield from _own_subjects(child)
    elif isinstance(part.root, Element):
        yield part
    else:
        for term in terms_of(part.root):
            yield from _own_subjects(term)


def _sorted_tests(
    filters: tuple[Filter, ...], past: Past
) -> tuple[tuple[Predicate, ...], tuple[Key, ...], Window | None, bool]:
    fixed, keys = [], []
    window, has_other_tests = None, False
    is_of_calls = past.name != "seen"
    for one in filters:
        own = []
        for part in conjuncts(one.predicate):
            if _is_fixed(part, is_of_calls):
                own.append(part)
            elif key := _as_key(part, is_of_calls):
                keys.append(key)
            elif is_of_calls and not window and (found := _as_window(part)):
                window = found
            else:
                has_other_tests = True
        if own:
            fixed.append(all_of(*own))
    return tuple(fixed), tuple(keys), window, has_other_tests


def _is_fixed(part: Part, is_of_calls: bool) -> bool:
    if isinstance(part, Test) and isinstance(part.operand, Variable):
        return False
    if isinstance(part, Subject):
        if not isinstance(part.root, Element | Either | Sum | Arithmetic):
            return False
        if is_of_calls and isinstance(part.root, Element) and _reaches_same(part):
            return False
    return all(_is_fixed(child, is_of_calls) for child in children(part))


def _reaches_same(subject: Subject) -> bool:
    return _leading_keys(subject.steps)[:1] in ((), ("same",))


def _as_key(part: Predicate, is_of_calls: bool) -> Key | None:
    if is_of_calls and part == Test(SAME, "==", Truth.TRUE):
        return Key(SAME, None)
    test = _element_first(part)
    if test is None or test.op != "==" or not isinstance(test.operand, Subject | Variable):
        return None
    field = test.subject
    if not (isinstance(field.root, Element) and is_direct(field) and _leading_keys(field.steps)):
        return None
    if is_of_calls and _reaches_same(field):
        return None
    if Move.PATH in field.steps:  # a relative path is filed as one, so only its own text may count
        is_plain = field.steps[len(_leading_keys(field.steps)) :] in _PLAIN_PATHS
        if not is_plain or isinstance(test.operand, Variable):
            return None
    return Key(field, test.operand)


_PLAIN_PATHS = ((Move.PATH,), (Move.EACH, Move.PATH))


def _as_window(part: Predicate) -> Window | None:
    test = _element_first(part)
    if test is None or test.op not in ORDER_OPS:
        return None
    subject, op, operand = test
    if subject in _ORDERED and isinstance(operand, Subject):
        return Window(subject, op, operand)
    now = Subject((), Now())
    match subject.root, operand:
        case Arithmetic((first, Subject() as field), "-"), int() | float() as span if first == now:
            op = _MIRRORED[op]  # now() - .time < 1h
        case Arithmetic((Subject() as field, int() | float() as span), "+"), _ if operand == now:
            pass  # .time + 1h > now()
        case _:
            return None
    return (
        Window(field, op, Subject((), Arithmetic((now, span), "-"))) if field in _ORDERED else None
    )


def _element_first(part: Predicate) -> Test | None:
    """A test of the element against one value from outside it, with the element on the left."""
    if not isinstance(part, Test):
        return None
    subject, op, operand = part
    if isinstance(operand, Subject) and op in _MIRRORED and not uses_element(subject):
        subject, op, operand = operand, _MIRRORED[op], subject
    if isinstance(operand, Subject) and (uses_element(operand) or _is_plural(operand)):
        return None
    return Test(subject, op, operand) if uses_element(subject) else None


def _is_plural(subject: Subject) -> bool:
    return any(Move.EACH in one.steps for one in subjects_in(subject))
