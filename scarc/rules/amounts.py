"""Amounts as they are written, terms with signs between them, in the model's form."""

from collections.abc import Sequence

from scarc.rules.model import Arithmetic, Subject, Term
from scarc.rules.numbers import OPERATIONS, fits
from scarc.rules.values import Number


def amount_of(terms: Sequence[Term], signs: str) -> Term:
    """`*` binds first. Numbers alone become one, so that `7 * 24h` is a constant like any other."""
    products = [[terms[0]]]
    for sign, term in zip(signs, terms[1:], strict=True):
        if sign == "*":
            products[-1].append(term)
        else:
            products.append([term])
    return _joined([_joined(one, "*" * (len(one) - 1)) for one in products], signs.replace("*", ""))


def _joined(terms: list[Term], signs: str) -> Term:
    if len(terms) == 1:
        return terms[0]
    whole = Subject((), Arithmetic(tuple(terms), signs))
    numbers = [term for term in terms if not isinstance(term, Subject) and fits(term)]
    if len(numbers) < len(terms):
        return whole
    total: Number = numbers[0]
    for sign, number in zip(signs, numbers[1:], strict=True):
        total = OPERATIONS[sign](total, number)
        if not fits(total):
            return whole
    if isinstance(total, float):
        return int(total) if total.is_integer() else total
    return total if isinstance(total, int) else whole
