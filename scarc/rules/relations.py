"""Tests that take more than one walk: two subjects, filters, amounts, and lists of the run.

Each is compiled to a function of a reading. One that meets a list for which `reading.picks` has
no element raises `Unpicked`, and the evaluator calls it again for each element.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Protocol, TypeAlias, assert_never

from scarc.rules.alternatives import Present, branches, first_either, outer_parts
from scarc.rules.comparison import ORDERS, judge_for, pair_judge_for
from scarc.rules.model import (
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Now,
    Past,
    Predicate,
    Subject,
    Sum,
    Term,
    Test,
    Variable,
    conjuncts,
    split_filters,
    tests_in,
    uses_element,
)
from scarc.rules.notation import subject_text
from scarc.rules.numbers import OPERATIONS, TOO_LONG, add, fits, term_of
from scarc.rules.reading import ABSENT, Node, Reading, Sieve, Steps, Unpicked, WalkStep
from scarc.rules.values import (
    CONTAINERS,
    Doubtful,
    Json,
    Outcome,
    Undecided,
    Unreadable,
    Unsupplied,
    equality_class,
    is_absent,
)
from scarc.rules.views import ELEMENTWISE_VIEWS, views_after_key

if TYPE_CHECKING:
    from scarc.rules.runs.queries import Queries

Getter: TypeAlias = Callable[[Reading], Json]
Locator: TypeAlias = Callable[[Reading], Node]

_NUMBERS = (int, float)
_EVERYDAY = 10**15


class Evaluable(Protocol):
    def search(self, reading: Reading) -> Outcome: ...


class Compiler:
    """Compiles the parts of one condition, or of one filter inside it."""

    def __init__(
        self,
        condition: Callable[[Predicate, Compiler], Evaluable],
        queries: Queries | None,
        held: Iterable[Test | Subject] = (),
    ) -> None:
        """`held` are the parts whose values a filter has put in `reading.held`."""
        self._condition, self._queries = condition, queries
        self._names: dict[Subject, object] = {}
        self._sieves: dict[object, Sieve] = {}
        self._slots: dict[Test | Subject, object] = {part: object() for part in held}

    @property
    def _runs(self) -> Queries:
        assert self._queries is not None
        return self._queries

    def name_for(self, subject: Subject) -> object:
        """A stand-in for a subject that is quick to hash."""
        return self._names.setdefault(subject, object())

    def is_held(self, part: Test | Subject) -> bool:
        return part in self._slots

    def test(self, test: Test) -> Callable[[Reading], Outcome]:
        subject, op, operand = test
        if self.is_held(test) and not isinstance(test, Present):
            return self._from_held(test)
        if isinstance(test, Present):
            return self._presence(subject)
        if op == "exists" and _picks_nothing(subject):
            return self._whole_exists(subject)
        if isinstance(operand, Subject):
            return self._pair(test, operand)
        judge, get = judge_for(test), self.value(subject)
        name = operand if isinstance(operand, Variable) else None

        holds = ORDERS.get(op) if type(operand) in (int, float) else None

        def outcome(reading: Reading) -> Outcome:
            if name and isinstance(given := reading.root(name).value, Unsupplied):
                return given
            found = get(reading)
            if holds and type(found) is int:
                return holds(found, operand)
            if type(found) is not list:
                return judge(found, reading)
            return _some(judge(scalar, reading) for scalar in _repeated(found, reading))

        return outcome

    def value(self, subject: Subject) -> Getter:
        """Gives a scalar, None for absent, or Undecided; or a list of those if it has `[*]`."""
        if self.is_held(subject):
            return self._from_held(subject)
        match root := subject.root:
            case Now():
                return lambda reading: reading.now
            case Arithmetic():
                return self._arithmetic(root)
            case Sum(part):
                return Compiler(self._condition, self._queries)._sum(part)
            case Past() if split_filters(subject)[1][:1] == (Move.LEN,):
                count, rest = self._runs.count(subject, self), split_filters(subject)[1][1:]
                return self._walked(lambda r: Node(count(r), ()), Subject(rest)) if rest else count
            case None | Variable() | Element() | Past():
                general = self._walked(*self._start(subject))
                is_key = root is None and [*map(type, subject.steps)] == [str]
                return _argument(subject.steps[0], general) if is_key else general
            case Either():
                raise TypeError("`a | b` is split into cases before a test is compiled")
            case _:
                assert_never(root)

    def holding(
        self, filters: Iterable[Filter]
    ) -> tuple[Compiler, Callable[[Reading], dict[object, Json]]]:
        """A compiler for the inside of filters, and what makes the `reading.held` that it needs.

        The lists outside an element are picked from before any element is tried.
        """
        parts = dict.fromkeys(part for one in filters for part in outer_parts(one))
        inner = Compiler(self._condition, self._queries, parts)
        getters = [
            (inner._slots[part], self.test(part) if isinstance(part, Test) else self.value(part))
            for part in parts
        ]
        return inner, lambda reading: {slot: get(reading) for slot, get in getters}

    def condition(self, predicate: Predicate) -> Evaluable:
        return self._condition(predicate, self)

    def _from_held(self, part: Test | Subject) -> Getter:
        slot = self._slots[part]
        return lambda reading: reading.held[slot]

    def _start(self, subject: Subject) -> tuple[Locator, Subject]:
        """Where a walk begins, and the subject with the steps that are left."""
        root = subject.root
        if isinstance(root, Past):
            locate, taken = self._runs.element(subject, self)
            return locate, Subject(subject.steps[taken:], root)
        assert root is None or isinstance(root, Variable | Element)
        return lambda reading: reading.root(root), subject

    def _steps(self, subject: Subject) -> Steps:
        steps: list[WalkStep] = []
        for step in subject.steps:
            if not isinstance(step, Filter):
                steps.append(step)
                continue
            views: tuple[Move, ...] = ()  # a filter sees the whole list, through these too
            while steps and isinstance(last := steps[-1], Move) and last in ELEMENTWISE_VIEWS:
                views, steps = (last, *views), steps[:-1]
            if (views, step) not in self._sieves:
                self._sieves[views, step] = _Filter(step, views, self)
            steps.append(self._sieves[views, step])
        return tuple(steps)

    def _walked(self, locate: Locator, rest: Subject) -> Getter:
        steps = self._steps(rest)

        has_filter = any(isinstance(step, Sieve) for step in steps)
        key = steps[0] if [*map(type, steps)] == [str] else None

        def get(reading: Reading) -> Json:
            node = locate(reading)
            if key is not None and type(node.value) is dict:
                value = node.value.get(key)
                if not isinstance(value, CONTAINERS):
                    return value
            node, at = _reach(reading, node, steps)
            if at < len(steps):
                if has_filter:
                    return _repeated(reading.scalars(node, steps, at), reading)
                if (get, node) not in reading.answers:  # it is asked again for each other pick
                    reading.answers[get, node] = reading.scalars(node, steps, at)
                return reading.answers[get, node]
            while isinstance(value := node.value, CONTAINERS):
                node = _picked(node, reading)
            return Undecided(value.why) if type(value) is Doubtful else value

        return get

    def _presence(self, subject: Subject) -> Callable[[Reading], Outcome]:
        if not isinstance(subject.root, None | Variable | Element | Past):
            return lambda reading: True
        locate, rest = self._start(subject)
        steps = self._steps(rest)
        return lambda reading: not is_absent(_reach(reading, locate(reading), steps)[0].value)

    def _whole_exists(self, subject: Subject) -> Callable[[Reading], Outcome]:
        if isinstance(subject.root, Past) and len(split_filters(subject)[1]) <= 1:
            return self._runs.exists(subject, self)
        locate, rest = self._start(subject)
        steps, judge = self._steps(rest), judge_for(Test(subject, "exists"))

        def exists(value: Json, reading: Reading) -> Outcome:
            if type(value) is Doubtful:
                return any(is_sure for _, is_sure in value.members) or Undecided(value.why)
            return judge(None if is_absent(value) else value, reading)

        def outcome(reading: Reading) -> Outcome:
            node, at = _reach(reading, locate(reading), steps)
            if at == len(steps):
                return exists(node.value, reading)
            ends = reading.scalars(node, steps, at, whole=True)
            return _some(exists(one, reading) for one in ends)

        return outcome

    def _pair(self, test: Test, other: Subject) -> Callable[[Reading], Outcome]:
        judge, left, right = (
            pair_judge_for(test, other),
            self.value(test.subject),
            self.value(other),
        )

        def outcome(reading: Reading) -> Outcome:
            a, b = left(reading), right(reading)
            if test.op != "!=" and (_has_unreadable(a, reading) or _has_unreadable(b, reading)):
                sides = [_candidates(a, test.subject, reading), _candidates(b, other, reading)]
                if not any(judge(*pair) for pair in _combinations(sides, reading)):
                    return False
            if type(a) is not list and type(b) is not list:
                return judge(a, b)
            if test.op == "==" and type(b) is list:
                return _some(
                    judge(x, y)
                    for x in _repeated(_listed(a), reading)
                    for y in _alike(x, b, reading)
                )
            return _some(judge(*pair) for pair in _combinations([a, b], reading))

        return outcome

    def _arithmetic(self, root: Arithmetic) -> Getter:
        getters = [self._term(term) for term in root.terms]
        steps = list(zip([None, *map(OPERATIONS.get, root.signs)], root.terms, strict=True))

        def calculated(values: Iterable[Json]) -> Json:
            total: Json = 0
            for (operation, term), value in zip(steps, values, strict=True):
                number = value if type(value) is int else _as_term(value, term)
                if isinstance(number, Undecided):
                    return number
                total = operation(total, number) if operation else number
                if not (fits(number) and fits(total)):
                    return TOO_LONG
            return total

        def get(reading: Reading) -> Json:
            values = [one(reading) for one in getters]
            if list in map(type, values):
                return [calculated(one) for one in _combinations(values, reading)]
            return calculated(values)

        if len(getters) > 2:
            return get
        (first, second), operation = getters, OPERATIONS[root.signs]

        def get_of_two(reading: Reading) -> Json:
            """The same for two everyday numbers, whose result is surely within the limit."""
            a, b = first(reading), second(reading)
            if (
                type(a) in _NUMBERS
                and type(b) is int
                and abs(b) < _EVERYDAY
                and 1 < abs(a) < _EVERYDAY
            ):
                return operation(a, b)
            if type(a) is list or type(b) is list:
                return [calculated(one) for one in _combinations([a, b], reading)]
            return calculated((a, b))

        return get_of_two

    def _term(self, term: Term) -> Getter:
        return self.value(term) if isinstance(term, Subject) else lambda reading: term

    def _sum(self, part: Subject) -> Getter:
        """Its own picks are enumerated, so what the rule has picked does not count."""
        cases = list(self._cases(Test(part, "exists")))

        def total(reading: Reading) -> Json:
            found: Json = 0
            for get in cases:
                for values in _under_every_pick(get, reading):
                    for value in values if type(values) is list else (values,):
                        if value is not None:
                            number = _as_term(value, part)
                            if isinstance(number, Undecided):
                                return number
                            found = add(found, number)
            return found if fits(found) else TOO_LONG

        def get(reading: Reading) -> Json:
            key = total, reading.unfinished
            if key not in reading.answers:
                reading.answers[key] = total(reading)
            return reading.answers[key]

        def from_table(reading: Reading) -> Json:
            if not reading.picks:
                try:
                    if type(found := cases[0](reading)) is int and abs(found) < _EVERYDAY:
                        return found
                except Unpicked:
                    pass
            return total(reading)

        if isinstance(part.root, Past) and len(cases) == 1:
            return from_table
        return total if uses_element(part) else get

    def _cases(self, predicate: Predicate) -> Iterator[Getter]:
        """What is summed for each choice among `a | b`. Its subject is that of the last test."""
        if first_either(predicate):
            for _, case in branches(predicate):
                yield from self._cases(case)
            return
        *guards, last = conjuncts(predicate)
        assert isinstance(last, Test)
        part = last.subject
        get = (isinstance(part.root, Past) and self._runs.total(part, self)) or self.value(part)
        if not guards:
            yield get
            return
        wanted = [
            (self.test(test), isinstance(one, Test)) for one in guards for test in tests_in(one)
        ]
        yield lambda r: get(r) if all(has(r) is is_there for has, is_there in wanted) else None


class _Filter(Sieve):
    """Keeps the elements for which a predicate is not false."""

    def __init__(self, step: Filter, views: tuple[Move, ...], compiler: Compiler) -> None:
        inner, self._held = compiler.holding([step])
        self._condition = inner.condition(step.predicate)
        self._views = views

    def apply(self, node: Node, reading: Reading) -> Node:
        held = self._held(reading)
        key = self, node, reading.unfinished, *(as_key(one, reading) for one in held.values())
        found: Node | None = reading.answers.get(key)
        if found is None:
            found = reading.answers[key] = self._filtered(node, reading, held)
        return found

    def _filtered(self, node: Node, reading: Reading, held: dict[object, Json]) -> Node:
        value = node.value
        if type(value) is Doubtful:
            members, why = value.members, value.why
        else:
            nodes = reading.options(node) if isinstance(value, list) else [node]
            members, why = [(one, True) for one in nodes if not is_absent(value)], ""
        kept = []
        for element, is_sure in _repeated(members, reading):
            element = reading.walk(element, self._views, 0)[0]
            outcome = tried_on(element, self._condition, reading, held)
            if outcome is not False:
                kept.append((element, is_sure and outcome is True))
                why = outcome.why if isinstance(outcome, Undecided) else why
        return list_of(kept, why, (self, *node.place))


def tried_on(
    element: Node, condition: Evaluable, reading: Reading, held: dict[object, Json]
) -> Outcome:
    """A filter's predicate on one element, whose lists are picked for it alone."""
    before = reading.element, reading.held, reading.picks
    reading.element, reading.held = element, held
    try:
        return condition.search(reading)
    finally:
        reading.element, reading.held, reading.picks = before


def list_of(members: list[tuple[Node, bool]], why: str, place: tuple[object, ...]) -> Node:
    """A list of nodes that stay what they are, so that a list inside one is still picked once."""
    if not all(is_sure for _, is_sure in members):
        return Node(Doubtful(why, members), place)
    node = Node([member.value for member, _ in members], place)
    node.below.update(enumerate(member for member, _ in members))
    return node


def _reach(reading: Reading, node: Node, steps: Steps) -> tuple[Node, int]:
    """Walks under the picks, to the end or to a `[*]`."""
    node, at = reading.walk(node, steps, 0)
    while at < len(steps) and steps[at] is not Move.EACH:
        node, at = reading.walk(_picked(node, reading), steps, at + (steps[at] is Move.ANY))
    return node, at


def _picked(node: Node, reading: Reading) -> Node:
    if node in reading.picks:
        return reading.picks[node]
    if len(node.value) > 1:
        raise Unpicked(node)
    return next(iter(reading.options(node)), ABSENT)


def _under_every_pick(get: Getter, reading: Reading) -> list[Json]:
    before, found = reading.picks, []
    pending: list[tuple[dict[Node, Node], Node | None]] = [({}, None)]
    try:
        while pending:
            picks, latest = pending.pop()
            reading.picks = picks
            try:
                found.append(get(reading))
            except Unpicked as unpicked:
                node = unpicked.node
                reading.repeat(node.combinations_with(latest) if latest else 0)
                pending += [({**picks, node: one}, one) for one in reading.options(node)]
    finally:
        reading.picks = before
    return found


def _argument(key: object, general: Getter) -> Getter:
    def get(reading: Reading) -> Json:
        arguments = reading.arguments.value
        if type(arguments) is dict and not isinstance(value := arguments.get(key), CONTAINERS):
            return value
        return general(reading)

    return get


def _as_term(value: Json, term: Term) -> Json:
    if isinstance(value, Undecided):
        return Undecided(value.why)
    if value is not None and (number := term_of(value)) is not None:
        return number if fits(number) else TOO_LONG
    assert isinstance(term, Subject)
    return Undecided(f"{subject_text(term)} is {'missing' if value is None else 'not a number'}")


def as_key(value: Json, reading: Reading) -> object:
    """What a getter gave, as a key of a cache."""
    if type(value) is list:
        return tuple(as_key(one, reading) for one in _repeated(value, reading))
    is_only_why = isinstance(value, Undecided) and type(value) is not Unreadable
    return (type(value), value.why if is_only_why else value)


def _candidates(found: Json, subject: Subject, reading: Reading) -> list[Json]:
    """What a getter gave, with all that an unreadable field may be in its place."""
    views, values = views_after_key(subject.steps), []
    for one in _listed(found):
        is_known = type(one) is Unreadable and views is not None
        values += reading.candidates(one, views or ()) if is_known else [one]
    return values


def _some(outcomes: Iterable[Outcome]) -> Outcome:
    found: Outcome = False
    for outcome in outcomes:
        if outcome is True:
            return True
        found = found or outcome
    return found


def _listed(value: Json) -> list[Json]:
    return value if type(value) is list else [value]


def _has_unreadable(value: Json, reading: Reading) -> bool:
    if type(value) is not list:
        return type(value) is Unreadable
    key = _has_unreadable, id(value)
    if key not in reading.answers:  # the list is held, so that its id stays its own
        reading.answers[key] = Unreadable in map(type, value), value
    return bool(reading.answers[key][0])


def _repeated(items: list[Json], reading: Reading) -> list[Json]:
    """The items of a pass that is made again for each pick, counted towards a limit."""
    if reading.picks or reading.element is not ABSENT:
        reading.repeat(len(items))
    return items


def _combinations(values: list[Json], reading: Reading) -> Iterator[tuple[Json, ...]]:
    lists = [_repeated(_listed(value), reading) for value in values]
    reading.repeat(prod(map(len, lists)) - max(map(len, lists)))
    return product(*lists)


def _alike(scalar: Json, values: list[Json], reading: Reading) -> list[Json]:
    """Those of the values that the scalar may equal, so that two long lists take linear time."""
    if scalar is None or isinstance(scalar, Undecided):
        return [] if scalar is None else [one for one in values if one is not None][:1]
    key = _alike, id(values)
    if key not in reading.answers:
        classes: dict[object, dict[object, Json]] = {}
        for value in values:
            if value is not None:
                classes.setdefault(equality_class(value), {})[as_key(value, reading)] = value
        reading.answers[key] = classes, values  # the list is held, so that its id stays its own
    classes = reading.answers[key][0]
    return [
        value
        for one in (equality_class(scalar), Undecided)
        for value in classes.get(one, {}).values()
    ]


def _picks_nothing(subject: Subject) -> bool:
    """Whether `exists` takes the subject whole: a filtered list, a run's list, or its `[N]`."""
    steps = (
        subject.steps[:-1]
        if subject.steps and isinstance(subject.steps[-1], int)
        else subject.steps
    )
    return isinstance(steps[-1], Filter) if steps else isinstance(subject.root, Past)
