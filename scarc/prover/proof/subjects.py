"""The shape of a subject: the lists that it filters, and whether it is one value or a set."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from scarc.rules.model import (
    Arithmetic,
    Either,
    Filter,
    Move,
    Past,
    Step,
    Subject,
    Test,
    is_direct,
    is_simple,
    terms_of,
)
from scarc.rules.views import ELEMENTWISE_VIEWS

# No list is this long, so an index from here on is free to name an element, whichever it is.
SOME_ELEMENT = 10**30


class Listing(NamedTuple):
    """A filtered list, or a list of the run with any filters."""

    base: Subject
    filters: tuple[Filter, ...]

    @property
    def subject(self) -> Subject:
        return self.base.then(*self.filters)

    @property
    def past(self) -> Past | None:
        root = self.base.root
        return root if isinstance(root, Past) and not self.base.steps else None

    @property
    def is_of_calls(self) -> bool:
        return self.past is not None and self.past.name != "seen"

    @property
    def source(self) -> object:
        """What it shares with the listings that can hold the same elements."""
        return self.past.name if self.past else self.base

    def element(self, index: int) -> Subject:
        """One of the elements that its filters choose from."""
        steps, end = self.base.steps, len(self.base.steps)
        while end and steps[end - 1] in ELEMENTWISE_VIEWS:
            end -= 1
        return Subject((*steps[:end], index, *steps[end:]), self.base.root)


def listings(subject: Subject) -> Iterator[tuple[Listing, tuple[Step, ...]]]:
    """Those on the subject's own way, from its root on, each with the steps after it."""
    steps, root = subject
    start = 0
    while start < len(steps) or not start:
        end = start
        while end < len(steps) and isinstance(steps[end], Filter):
            end += 1
        if end > start or (not start and isinstance(root, Past)):
            filters = tuple(step for step in steps[start:end] if isinstance(step, Filter))
            yield Listing(Subject(steps[:start], root), filters), steps[end:]
        start = end + 1


def names_an_element(steps: tuple[Step, ...]) -> bool:
    return bool(steps) and isinstance(steps[0], int) and steps[0] >= SOME_ELEMENT


def is_set(subject: Subject) -> bool:
    """Whether a `[*]` gives it many values under one pick. A sum and a filter give one."""
    is_passed_on = isinstance(subject.root, Arithmetic | Either)
    return Move.EACH in subject.steps or (is_passed_on and any(map(is_set, terms_of(subject.root))))


def is_plain(subject: Subject) -> bool:
    """Whether it is a part of the call, or a text that a view makes of one."""
    return is_direct(subject) and Move.TIME not in subject.steps


def is_plain_test(test: Test) -> bool:
    return is_simple(test) and Move.TIME not in test.subject.steps
