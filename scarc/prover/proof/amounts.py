"""Amounts as sums of terms with factors, so that two ways to write a bound are one."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import prod
from typing import NamedTuple, TypeAlias

from scarc.rules.model import Arithmetic, Filter, Op, Past, Subject, Term, terms_of

# Each term has a factor that is not 0. A term that is an amount is a product of subjects.
Total: TypeAlias = tuple[tuple[Subject, Fraction], ...]

_MIRRORED: dict[Op, Op] = {">": "<", "<": ">", ">=": "<=", "<=": ">=", "==": "=="}


class Bound(NamedTuple):
    """A comparison of two amounts, with the subjects on the left and the numbers on the right."""

    total: Total
    op: Op
    limit: Fraction


def bound_of(left: Term, op: Op, right: Term) -> Bound:
    """The first factor is 1, so that `a > b`, `b < a` and `2 * a - 2 * b > 0` are one bound."""
    factors = _factors(Subject((), Arithmetic((left, right), "-")))
    limit = -factors.pop(None, Fraction(0))
    total = sorted(((term, by) for term, by in factors.items() if term and by), key=_place)
    scale = total[0][1] if total else Fraction(1)
    scaled = tuple((term, by / scale) for term, by in total)
    return Bound(scaled, op if scale > 0 else _MIRRORED[op], limit / scale)


def _place(entry: tuple[Subject, Fraction]) -> tuple[str, str]:
    """Filters and tools count last, so that an edit of one leaves the order as it was."""

    def outline(subject: Subject) -> object:
        steps = [step for step in subject.steps if not isinstance(step, Filter)]
        inner = [*map(outline, terms_of(subject.root))]
        return inner or (None if isinstance(subject.root, Past) else subject.root), steps

    return repr(outline(entry[0])), repr(entry[0])


def _factors(term: Term) -> dict[Subject | None, Fraction]:
    """Under None is the constant."""
    if not isinstance(term, Subject):
        return {None: exact(term)}
    if not isinstance(term.root, Arithmetic):
        return {term: Fraction(1)}
    parts = [*map(_factors, term.root.terms)]
    if "*" in term.root.signs:
        varying = [part for part in parts if set(part) != {None}]
        if len(varying) > 1:
            return {term: Fraction(1)}
        scale = prod(part[None] for part in parts if set(part) == {None})
        return {key: by * scale for key, by in (varying or [{None: Fraction(1)}])[0].items()}
    found: dict[Subject | None, Fraction] = {}
    for sign, part in zip("+" + term.root.signs, parts, strict=True):
        for key, by in part.items():
            found[key] = found.get(key, Fraction(0)) + (by if sign == "+" else -by)
    return found


def subjects_of(term: Term) -> Iterator[Subject]:
    """The subjects that an amount is calculated from."""
    if isinstance(term, Subject) and isinstance(term.root, Arithmetic):
        for part in term.root.terms:
            yield from subjects_of(part)
    elif isinstance(term, Subject):
        yield term


def exact(number: float) -> Fraction:
    """As amounts take it: a float is the digits that print it."""
    return Fraction(number if number == int(number) else repr(number))


def written(number: Fraction) -> int | float | None:
    """The reverse of `exact`, if a rule can spell the number."""
    if number.denominator == 1:
        return int(number)
    return float(number) if abs(number) < 2**53 and exact(float(number)) == number else None
