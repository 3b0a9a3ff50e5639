"""`a | b` as a choice between conditions, one for each alternative that is present."""

from collections.abc import Iterator
from typing import cast

from scarc.rules.model import (
    And,
    AnyPart,
    Either,
    Filter,
    Not,
    Part,
    Predicate,
    Subject,
    Sum,
    Test,
    all_of,
    children,
    map_children,
    terms_of,
    uses_element,
)


class Present(Test):
    """Whether an alternative has a value, readable or not. Unlike `exists`, it picks nothing."""

    __slots__ = ()


def first_either(part: Part) -> Either | None:
    """An `a | b` whose own alternatives hold none. A sum and a filter choose for their own."""
    for child in _sharing_picks(part):
        if either := first_either(child):
            return either
    return part.root if isinstance(part, Subject) and isinstance(part.root, Either) else None


def _sharing_picks(part: Part) -> Iterator[Part]:
    """The parts inside this one that the picks around it hold for."""
    if not isinstance(part, Subject):
        yield from children(part)
    elif not isinstance(part.root, Sum):
        yield from terms_of(part.root)
        yield from (outer for s in part.steps if isinstance(s, Filter) for outer in outer_parts(s))


def outer_parts(inside: Filter | Part) -> Iterator[Test | Subject]:
    """The largest tests and subjects in a filter that are the same for each of its elements."""
    if isinstance(inside, Filter):
        yield from outer_parts(inside.predicate)
    elif isinstance(inside, Test | Subject) and not uses_element(inside):
        yield inside
    elif not isinstance(inside, Subject):
        for child in children(inside):
            yield from outer_parts(child)
    else:
        for child in _sharing_picks(inside):
            yield from outer_parts(child)


def branches(predicate: Predicate) -> list[tuple[Predicate, Predicate]]:
    """For each case of the first `a | b`: when it holds, and the whole predicate in that case."""
    either = first_either(predicate)
    assert either is not None
    present = [Present(option, "exists") for option in either.alternatives]
    cases: list[tuple[Predicate, Subject]] = [(test, test.subject) for test in present]
    cases.append((And(tuple(map(Not, present))), either.alternatives[0]))
    return [(guard, all_of(guard, _chosen(predicate, either, option))) for guard, option in cases]


def _chosen(part: AnyPart, either: Either, option: Subject) -> AnyPart:
    if isinstance(part, Subject) and isinstance(part.root, Sum):
        return part

    is_per_element = uses_element(Subject((), either))

    def inside(child: Part) -> Part:
        is_filter = isinstance(part, Subject) and not isinstance(child, Subject)
        return child if is_filter and is_per_element else _chosen(child, either, option)

    if isinstance(part, Subject) and part.root == either:
        return cast(AnyPart, option.then(*map_children(Subject(part.steps), inside).steps))
    return map_children(part, inside)
