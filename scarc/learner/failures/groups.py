"""Sorts one tool's failures into groups that seem to have one cause."""

from collections.abc import Iterable, Sequence

from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Failure

_ALIKE = 0.7  # the share of two errors' words that both have
_MOST_COMPARED = 50


def grouped(failures: Iterable[Failure], *, to_search: bool = False) -> list[list[Failure]]:
    """The largest group is first.

    Programs word one ban in many ways. So `to_search`, denials need only be somewhat alike.
    """
    exact: dict[object, list[Failure]] = {}
    for failure in failures:
        key = failure.complaint.causes, failure.complaint.template, failure.is_marked_bad
        exact.setdefault(key, []).append(failure)
    groups: list[list[Failure]] = []
    largest: list[tuple[set[str], list[Failure]]] = []
    for group in sorted(exact.values(), key=len, reverse=True):
        first = group[0]
        words = set(first.complaint.template)
        is_loose = to_search and first.complaint.causes == (Cause.DENIED,)
        for theirs, other in largest:
            size = min(len(words), len(theirs)) if is_loose else len(words | theirs)
            if len(words & theirs) > _ALIKE * size and _agree(first, other[0]):
                other += group
                break
        else:
            groups.append(group)
            if len(largest) < _MOST_COMPARED:
                largest.append((words, group))
    return groups


def _agree(one: Failure, other: Failure) -> bool:
    is_same_source = one.is_marked_bad == other.is_marked_bad
    return is_same_source and one.complaint.causes == other.complaint.causes


def runs_of(failures: Sequence[Failure]) -> int:
    return len({failure.run for failure in failures})
