"""`a | b` as a choice between conditions, one for each alternative that is present."""

from scarc.rules.model import (
    And,
    Either,
    Not,
    Predicate,
    Subject,
    Test,
    all_of,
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


def _chosen(predicate: Predicate, either: Either, option: Subject) -> Predicate:
    def replaced(subject: Subject) -> Subject:
        if not isinstance(subject.root, Either):
            return subject
        if subject.root == either:
            return option.then(*subject.steps)
        return Subject(subject.steps, Either(tuple(map(replaced, subject.root.alternatives))))

    if isinstance(predicate, Test):
        return predicate._replace(subject=replaced(predicate.subject))
    if isinstance(predicate, Not):
        return Not(_chosen(predicate.part, either, option))
    return type(predicate)(tuple(_chosen(part, either, option) for part in predicate.parts))
