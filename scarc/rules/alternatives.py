"""`a | b` as a choice between conditions, one for each alternative that is present."""

from typing import cast

from scarc.rules.model import (
    And,
    AnyPart,
    Either,
    Not,
    Predicate,
    Subject,
    Test,
    all_of,
    map_children,
    tests_in,
)


class Present(Test):
    """Whether an alternative has a value, readable or not. Unlike `exists`, it picks nothing."""

    __slots__ = ()


def first_either(predicate: Predicate) -> Either | None:
    """An `a | b` whose own alternatives hold none."""
    for test in tests_in(predicate):
        if either := _innermost(test.subject):
            return either
    return None


def branches(predicate: Predicate) -> list[tuple[Predicate, Predicate]]:
    """For each case of the first `a | b`: when it holds, and the whole predicate in that case."""
    either = first_either(predicate)
    assert either is not None
    present = [Present(option, "exists") for option in either.alternatives]
    cases: list[tuple[Predicate, Subject]] = [(test, test.subject) for test in present]
    cases.append((And(tuple(map(Not, present))), either.alternatives[0]))
    return [(guard, all_of(guard, _chosen(predicate, either, option))) for guard, option in cases]


def _innermost(subject: Subject) -> Either | None:
    if not isinstance(subject.root, Either):
        return None
    return next(filter(None, map(_innermost, subject.root.alternatives)), subject.root)


def _chosen(part: AnyPart, either: Either, option: Subject) -> AnyPart:
    if isinstance(part, Subject) and part.root == either:
        return cast(AnyPart, option.then(*part.steps))
    return map_children(part, lambda child: _chosen(child, either, option))
