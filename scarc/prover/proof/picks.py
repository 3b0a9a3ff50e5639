"""A rule blocks if it does under any pick, so a proof may choose the pick that suits it."""

from __future__ import annotations

from collections.abc import Iterator

from scarc.prover.proof.relations import steps_after
from scarc.rules.model import (
    Either,
    Move,
    Predicate,
    Rule,
    Step,
    Subject,
    Test,
    all_of,
    conjuncts,
    is_direct,
    is_simple,
    map_tests,
    routes,
    subjects_in,
    tests_in,
)
from scarc.rules.views import WHOLE_LIST_VIEWS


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
        searches_once = is_direct(subject) and subject.steps.count(Move.EACH) == 1
        if searches_once and (afresh := _afresh(other.condition, subject)):
            yield other._replace(condition=afresh)
    for route in subjects:
        script = Subject(_leading_keys(route))
        is_script = script.steps and Move.SHELL in route.steps[len(script.steps) :][:1]
        if is_script and (by_program := _by_program(other.condition, script)):
            yield other._replace(condition=by_program)
            return


def _routes_in(predicate: Predicate) -> list[Subject]:
    """A pick also reaches the right of a test, the terms of an amount and into filters."""
    return [
        route
        for test in tests_in(predicate)
        for subject in ([test.subject] if is_simple(test) else subjects_in(test))
        for route in routes(subject)
    ]


def _leading_keys(subject: Subject) -> tuple[Step, ...]:
    ends = (at for at, step in enumerate(subject.steps) if not isinstance(step, str))
    return subject.steps[: next(ends, None)] if subject.root is None else ()


def _aimed_at(condition: Predicate, keys: tuple[Step, ...]) -> Predicate | None:
    """`*` picks an argument that is there, and where it ends it goes on to any scalar inside."""
    subjects = [test.subject for test in tests_in(condition)]
    if not all(map(is_simple, tests_in(condition))) or any(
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

    return all_of(Test(Subject(keys), "exists"), map_tests(condition, aimed))


def _afresh(condition: Predicate, each: Subject) -> Predicate | None:
    """A list that just one test picks from, with no `not` around it, might as well be searched."""
    fork = each.steps.index(Move.EACH)
    picked = Subject(each.steps[:fork] + each.steps[fork + 1 :], each.root)
    lists = routes(Subject(each.steps[:fork], each.root))
    if not fork or WHOLE_LIST_VIEWS.intersection(each.steps[fork:]):
        return None
    if any(isinstance(step, int) for step in each.steps[fork:]):
        return None
    picking = [
        test
        for test in tests_in(condition)
        if any(_may_pick_from(route, one) for route in _routes_in(test) for one in lists)
    ]
    if len(picking) != 1 or picking[0].subject != picked or not is_simple(picking[0]):
        return None
    return map_tests(
        condition,
        lambda test, truth: test._replace(subject=each) if truth and test == picking[0] else test,
    )


def _by_program(condition: Predicate, script: Subject) -> Predicate | None:
    """A list of words may hold a null, but if it has a program then some pick of it exists."""
    exists, commands = Test(script, "exists"), script.then(Move.SHELL)
    others = [part for part in conjuncts(condition) if part != exists]
    picking = [route for route in _routes_in(all_of(*others)) if _may_pick_from(route, script)]
    if exists not in conjuncts(condition) or any(steps_after(commands, r) is None for r in picking):
        return None
    return all_of(Test(commands.then("program"), "exists"), *others)


def _may_pick_from(route: Subject, place: Subject) -> bool:
    if route.root != place.root or steps_after(place, route) == (Move.EACH,):
        return False
    pairs = zip(route.steps, place.steps, strict=False)
    first_difference = next((pair for pair in pairs if pair[0] != pair[1]), None)
    return not (first_difference and all(isinstance(step, str) for step in first_difference))
