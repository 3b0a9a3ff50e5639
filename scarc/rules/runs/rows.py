"""Turns one element of a list of the run into the rows of a plan's table."""

from __future__ import annotations

from collections.abc import Callable

from scarc.rules.evaluator import Condition
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Element, Subject, Variable, direct_steps
from scarc.rules.numbers import add, fits, term_of
from scarc.rules.reading import Node, Reading
from scarc.rules.runs.elements import Kept, pruned, stored_call
from scarc.rules.runs.plans import Key, Plan
from scarc.rules.runs.table import Row
from scarc.rules.values import CONTAINERS, Json, Undecided, text_of
from scarc.rules.views.path import resolve

# A relative path is filed under these, since it is resolved against the folders of a later call.
MOST_UPS = 4  # leading `..`
STAND_IN_FOLDERS = "/\0cwd" * (MOST_UPS + 1), "/\0home" * (MOST_UPS + 1)

_KEY_TYPES = frozenset({str, int, bool})
_MOST_MAKERS = 10_000


class _Ungroupable(Exception):
    """An element whose part in an answer depends on picks, or on the call that asks."""


class _ElementReading(Reading):
    """An element by itself, with no call around it."""

    def root(self, root: Variable | Element | None) -> Node:
        if not isinstance(root, Element):
            raise _Ungroupable
        return self.element


class RowMaker:
    """A plan, compiled."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._fixed = [Condition(predicate) for predicate in plan.fixed]
        self._keys = [(_values_at(_unresolved(key)), key, key.is_path) for key in plan.keys]
        self._window = plan.window and str(plan.window.field.steps[0])
        self._summed = plan.summed and _values_at(Subject(plan.summed))
        self._id, self._layout = plan.id, plan.layout
        self._is_tallied = plan.layout in ("total", "window")
        self._is_of_calls = plan.past.name != "seen"

    def add_rows(self, element: Json, place: int, rows: list[Row]) -> None:
        """`element` is a call's fields, an object of a result, or Undecided for no result."""
        plan = self.plan
        try:
            if isinstance(element, Undecided):
                raise _Ungroupable
            keys = self._keys_of(element) if self._keys else []
            if keys is None or (self._fixed and not self._passes(element)):
                return
            if self._is_tallied:
                value = self._sum(self._summed(element)) if self._summed else 1
                at = element[self._window] if self._window else 0
                if isinstance(at, Undecided):
                    raise _Ungroupable
            else:
                at = place
                value = self._stored(element, plan.tried if plan.has_other_tests else plan.given)
            if keys and type(keys[0]) is list:
                rows += [(self._id, self._layout, [key], at, value) for key in keys[0]]
            else:
                rows.append((self._id, self._layout, keys, at, value))
        except (_Ungroupable, LimitExceeded):
            rows.append((plan.id, plan.layout, None, place, self._stored(element, plan.tried)))

    def _stored(self, element: Json, kept: Kept) -> Json:
        if isinstance(element, Undecided):
            return str(element.why)
        return stored_call(pruned(element, kept)) if self._is_of_calls else pruned(element, kept)

    def _keys_of(self, element: Json) -> list[Json] | None:
        """None where a key is absent, so that no call can find the element."""
        keys = []
        for read, key, is_path in self._keys:
            value = read(element)
            if type(value) is str and not is_path:
                pass
            elif type(value) is list:
                if not self.plan.takes_lists or isinstance(key.other, Variable):
                    raise _Ungroupable
                value = [_filed(one, key) for one in value if one is not None]
            elif value is None:
                if not isinstance(key.other, Variable):  # which may be undecided for any element
                    return None
            elif type(value) not in _KEY_TYPES or is_path:
                value = _filed(value, key)
            keys.append(value)
        return keys

    def _passes(self, element: Json) -> bool:
        reading = _ElementReading("", None)
        reading.element = Node(element, ())
        is_doubtful = False
        for condition in self._fixed:
            outcome = condition.search(reading)
            if outcome is False:
                return False
            is_doubtful = is_doubtful or outcome is not True
        if is_doubtful:
            raise _Ungroupable
        return True

    @staticmethod
    def _sum(values: Json) -> Json:
        if type(values) is int and fits(values):
            return values
        total: Json = 0
        for value in values if type(values) is list else [values]:
            if value is not None:
                number = None if isinstance(value, Undecided) else term_of(value)
                if number is None or not fits(number):
                    raise _Ungroupable
                total = add(total, number)
        if not isinstance(total, int | float):  # a row is JSON
            raise _Ungroupable
        return total


_makers: dict[str, RowMaker] = {}


def row_maker(plan: Plan) -> RowMaker:
    if plan.id not in _makers:
        if len(_makers) > _MOST_MAKERS:
            _makers.clear()
        _makers[plan.id] = RowMaker(plan)
    return _makers.get(plan.id) or RowMaker(plan)


def _unresolved(key: Key) -> Subject:
    return Subject(key.field.steps[:-1]) if key.is_path else key.field


def _filed(value: Json, key: Key) -> Json:
    if type(value) not in _KEY_TYPES and not (type(value) is float and value == value):
        raise _Ungroupable
    if not key.is_path:
        return value
    path = text_of(value)
    if path.count("..") > MOST_UPS and path[:1] != "/":
        raise _Ungroupable
    return resolve(path, *STAND_IN_FOLDERS)


def _values_at(subject: Subject) -> Callable[[Json], Json]:
    """Gives the one scalar at the end of an element's steps, or a list of those under any pick."""
    steps = direct_steps(subject)
    keys = steps if all(isinstance(step, str) for step in steps) else ()

    def read(element: Json) -> Json:
        value = element
        for key in keys:
            if type(value) is not dict:
                break
            value = value.get(key)
        else:
            if not isinstance(value, CONTAINERS):
                return value
        found = _ElementReading("", None).scalars(Node(element, ()), steps)
        return found[0] if len(found) == 1 else found

    return read
