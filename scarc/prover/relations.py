"""What holds between different subjects of one call. Proofs rely on each statement here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from scarc.prover.checks import EXISTS, FALSE, TRUE, UNDECIDED, Demand, check_for
from scarc.prover.formula import (
    AnyOf,
    Cell,
    Claim,
    Fact,
    Formula,
    cell_for,
    leaves,
    negated,
)
from scarc.rules.model import (
    Either,
    Move,
    Not,
    Predicate,
    Rule,
    Step,
    Subject,
    Test,
    all_of,
    routes,
    tests_in,
)

_DEFINES = check_for("in", ("DROP", "CREATE", "ALTER"))
_EMPTY_TEXT = check_for("in", ("",))
_ZERO = check_for("in", (0,))
# These may see a list whole, where other steps go on through each of its elements.
_WHOLE_LIST_VIEWS = frozenset({Move.LEN, Move.SHELL})
_SCALAR_VIEWS = (Move.PATH, Move.URL, Move.SQL)


def lemmas(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
    """Formulas that hold for every call, about the subjects that these ones mention."""
    found = (leaf for formula in formulas for leaf in leaves(formula))
    return _lemmas(
        tuple(dict.fromkeys(one.cell if isinstance(one, Claim) else one[:2] for one in found))
    )


@lru_cache(maxsize=4096)
def _lemmas(mentioned: tuple[object, ...]) -> tuple[Formula, ...]:
    cells = [one for one in mentioned if isinstance(one, Cell)]
    facts = [Fact(*one) for one in mentioned if isinstance(one, tuple)]
    found: list[Formula] = []
    for cell in cells:
        found += _about_one(cell)
        found += [lemma for other in cells if other is not cell for lemma in _between(cell, other)]
    for fact in facts:
        if fact.kind == "present" and Move.EACH not in fact.subject.steps:
            found += [AnyOf((negated(sign), fact)) for sign in _signs_of(fact.subject, cells)]
    return tuple(dict.fromkeys(found))


def _has_value(cell: Cell) -> Claim:
    return Claim(cell, Demand(EXISTS, TRUE | UNDECIDED), "some" if cell.is_set else "one")


def _after(prefix: Subject, subject: Subject) -> tuple[Step, ...] | None:
    size = len(prefix.steps)
    is_below = subject.root == prefix.root and subject.steps[:size] == prefix.steps
    return subject.steps[size:] if is_below else None


def _signs_of(place: Subject, cells: list[Cell]) -> Iterator[Formula]:
    """What cannot be so unless there is a value at this place."""
    for cell in cells:
        rest = _after(place, cell.subject)
        if rest is not None and Move.LEN not in rest:
            yield _has_value(cell)
            yield from (doubt for doubt in cell.doubts if _after(place, doubt.subject))


def _about_one(cell: Cell) -> Iterator[Formula]:
    steps = cell.subject.steps
    if steps[-2:] == (Move.SQL, "object") and not cell.is_set:
        verb = cell_for(Subject((*steps[:-1], "verb"), cell.subject.root))
        yield AnyOf((negated(_has_value(cell)), Claim(verb, Demand(_DEFINES, TRUE), "one")))


def _between(cell: Cell, other: Cell) -> Iterator[Formula]:
    rest = _after(cell.subject, other.subject)
    if rest and not cell.is_set and rest[0] in _SCALAR_VIEWS and Move.LEN not in rest:
        for sign in _signs_of(cell.subject, [other]):
            yield AnyOf((negated(sign), _has_value(cell)))
        if rest == (Move.PATH,):
            yield AnyOf((negated(_has_value(cell)), _has_value(other)))
    if not cell.is_set and is_among(cell, other):
        undecided = Claim(other, Demand(EXISTS, UNDECIDED), "some")
        own = (doubt for doubt in cell.doubts if doubt not in other.doubts)
        yield from (AnyOf((negated(doubt), undecided)) for doubt in own)
    if cell.subject.steps[-1:] == (Move.LEN,) and not cell.is_set:
        measured = Subject(cell.subject.steps[:-1], cell.subject.root)
        if _after(measured, other.subject) in ((), (Move.EACH,)):
            has_text = Claim(other, Demand(_EMPTY_TEXT, FALSE), "one")
            is_empty = AnyOf((negated(_has_value(other)), negated(has_text)))
            if other.is_set:
                is_empty = AnyOf((Claim(other, Demand(_EMPTY_TEXT, TRUE), "every"),))
            if not other.domain.may_be_undecided and other.doubts == cell.doubts:
                yield AnyOf((Claim(cell, Demand(_ZERO, FALSE), "one"), is_empty))


@lru_cache(maxsize=4096)
def is_among(cell: Cell, wider: Cell) -> bool:
    """Whether each present value of the cell is one of the values of the wider, a set."""
    if not wider.is_set or cell is wider or cell.subject.root != wider.subject.root:
        return False
    own, others = cell.subject.steps, wider.subject.steps
    fork = others.index(Move.EACH)
    if own[:fork] != others[:fork] and (own[:fork], others[:fork]) != _as_operands_and_args(
        own[:fork]
    ):
        return False
    own, others = own[fork:], others[fork:]
    if _WHOLE_LIST_VIEWS.intersection(own + others) or any(isinstance(s, int) for s in others):
        return False
    path = [step for step in own if step is not Move.EACH and not isinstance(step, int)]
    wider_path = [step for step in others if step is not Move.EACH]
    # A subject that ends at an object stands for all that is inside it.
    inside = path[len(wider_path) :]
    return path[: len(wider_path)] == wider_path and all(
        isinstance(step, str) or step is Move.ANY for step in inside
    )


def _as_operands_and_args(steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], ...]:
    is_operands = steps[-2:] == (Move.SHELL, "operands")
    return (steps, (*steps[:-1], "args")) if is_operands else ()


@lru_cache(maxsize=4096)
def operands_beside(cell: Cell) -> Cell | None:
    """For a command's `args`, its set of operands: an arg that has no dash is one of those."""
    steps = cell.subject.steps
    if steps[-1:] == (Move.EACH,) or (steps and isinstance(steps[-1], int)):
        steps = steps[:-1]
    if steps[-2:] != (Move.SHELL, "args") or Move.EACH in steps:
        return None
    return cell_for(Subject((*steps[:-1], "operands", Move.EACH), cell.subject.root))


def narrowings(other: Rule, rule: Rule) -> Iterator[Rule]:
    """Rules that block no more than `other`: it, with a pick aimed at what `rule` looks at."""
    subjects = {route: None for test in tests_in(rule.condition) for route in routes(test.subject)}
    if any(route.steps[:1] == (Move.ANY,) for route in _routes_in(other.condition)):
        for place in dict.fromkeys(filter(None, map(_leading_keys, subjects))):
            if aimed := _aimed_at(other.condition, place):
                yield other._replace(condition=aimed)
                yield from narrowings(other._replace(condition=aimed), rule)
        return
    for subject in dict.fromkeys(test.subject for test in tests_in(rule.condition)):
        if subject.steps.count(Move.EACH) == 1 and (afresh := _afresh(other.condition, subject)):
            yield other._replace(condition=afresh)


def _routes_in(predicate: Predicate) -> list[Subject]:
    return [route for test in tests_in(predicate) for route in routes(test.subject)]


def _leading_keys(subject: Subject) -> tuple[Step, ...]:
    ends = (at for at, step in enumerate(subject.steps) if not isinstance(step, str))
    return subject.steps[: next(ends, None)] if subject.root is None else ()


def _aimed_at(condition: Predicate, keys: tuple[Step, ...]) -> Predicate | None:
    """`*` picks an argument that is there, and where it ends it goes on to any scalar inside."""
    subjects = [test.subject for test in tests_in(condition)]
    if any(
        isinstance(one.root, Either) or (one.root and Move.ANY in one.steps) for one in subjects
    ):
        return None
    for steps in (one.steps for one in subjects if len(keys) > 1 and one.root is None):
        ends_there = set(steps[1:]) <= {Move.LOWER, Move.PATH}
        if steps[0] == keys[0] or (steps[0] is Move.ANY and not ends_there):
            return None

    def aimed(test: Test, _: bool) -> Test:
        steps = test.subject.steps
        return (
            test._replace(subject=Subject(keys + steps[1:])) if steps[:1] == (Move.ANY,) else test
        )

    return all_of(Test(Subject(keys), "exists"), _rewritten(condition, aimed))


def _afresh(condition: Predicate, each: Subject) -> Predicate | None:
    """A list that just one test picks from, with no `not` around it, might as well be searched."""
    fork = each.steps.index(Move.EACH)
    picked = Subject(each.steps[:fork] + each.steps[fork + 1 :], each.root)
    lists = routes(Subject(each.steps[:fork], each.root))
    if not fork or _WHOLE_LIST_VIEWS.intersection(each.steps[fork:]):
        return None
    if any(isinstance(step, int) for step in each.steps[fork:]):
        return None
    picking = [
        test
        for test in tests_in(condition)
        if any(_may_pick_from(route, one) for route in routes(test.subject) for one in lists)
    ]
    if len(picking) != 1 or picking[0].subject != picked:
        return None
    return _rewritten(
        condition,
        lambda test, truth: test._replace(subject=each) if truth and test == picking[0] else test,
    )


def _may_pick_from(route: Subject, place: Subject) -> bool:
    if route.root != place.root or _after(place, route) == (Move.EACH,):
        return False
    pairs = zip(route.steps, place.steps, strict=False)
    first_difference = next((pair for pair in pairs if pair[0] != pair[1]), None)
    return not (first_difference and all(isinstance(step, str) for step in first_difference))


def _rewritten(
    predicate: Predicate, change: Callable[[Test, bool], Test], truth: bool = True
) -> Predicate:
    if isinstance(predicate, Test):
        return change(predicate, truth)
    if isinstance(predicate, Not):
        return Not(_rewritten(predicate.part, change, not truth))
    return type(predicate)(tuple(_rewritten(part, change, truth) for part in predicate.parts))
