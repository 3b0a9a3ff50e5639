"""Amounts and times. Arithmetic is exact in decimal: a float is the digits that print it."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from scarc.rules.limits import MAX_AMOUNT_DIGITS
from scarc.rules.values import Json, Number, Undecided, number_of

if TYPE_CHECKING:
    from decimal import Context, Decimal

TOO_LONG = Undecided(f"an amount is past the limit of {MAX_AMOUNT_DIGITS} digits")
SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}

_LARGEST: int = 10**MAX_AMOUNT_DIGITS
# Money and clocks have few decimals, and as whole ten-thousandths they need no Decimal.
_SCALE = 10_000
_SCALABLE = 10**10  # the sum of two has at most 15 digits, which a float keeps


def term_of(scalar: Json) -> Number | None:
    """The number that a present scalar adds to an amount, or None if it is none."""
    number = number_of(scalar)
    return int(number) if isinstance(number, bool) else number


def fits(number: Number) -> bool:
    """Whether a number, written out in full, is within the limit on digits."""
    if type(number) is int:
        return -_LARGEST < number < _LARGEST
    if type(number) is float and 1e-50 < abs(number) < 1e50:
        return True
    exact = _decimal(number)
    if not exact.is_finite():
        return False
    decimals = max(-int(exact.normalize(_context()).as_tuple().exponent), 0)
    return max(exact.adjusted() + 1, 0) + decimals <= MAX_AMOUNT_DIGITS


def add(a: Number, b: Number) -> Number:
    if type(a) is int and type(b) is int:
        return a + b
    if -_SCALABLE < a < _SCALABLE and -_SCALABLE < b < _SCALABLE:
        x, y = round(a * _SCALE), round(b * _SCALE)
        if x / _SCALE == a and y / _SCALE == b:
            return (x + y) / _SCALE
    return _plainest(_context().add(_decimal(a), _decimal(b)))


def subtract(a: Number, b: Number) -> Number:
    return add(a, -b if isinstance(b, int | float) else b.copy_negate())


def multiply(a: Number, b: Number) -> Number:
    if type(a) is int and type(b) is int:
        return a * b
    return _plainest(_context().multiply(_decimal(a), _decimal(b)))


OPERATIONS = {"+": add, "-": subtract, "*": multiply}


def comparable(a: Number, b: Number) -> tuple[Number, Number]:
    """The two in one form. Python would set a Decimal against a float's binary value."""
    if not (hasattr(a, "adjusted") or hasattr(b, "adjusted")):  # without importing `decimal`
        return a, b
    return _decimal(a), _decimal(b)


def seconds_of(scalar: Json) -> Number | None:
    """A JSON number as it is, or ISO 8601 text as seconds since 1970. No zone means UTC."""
    if not isinstance(scalar, str):
        return None if isinstance(scalar, bool) else number_of(scalar)
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(scalar.strip().upper())
    except ValueError:
        return None
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return seconds if moment.microsecond else int(seconds)


def time_text(seconds: int) -> str:
    """The reverse of `seconds_of`, for a whole second of a year that ISO 8601 can write."""
    from datetime import UTC, datetime

    text = datetime.fromtimestamp(seconds, UTC).isoformat()
    return text.replace("+00:00", "Z").removesuffix("T00:00:00Z")


def _decimal(number: Number) -> Decimal:
    from decimal import Decimal

    if isinstance(number, float):
        return Decimal(int(number) if number.is_integer() else repr(number))
    return Decimal(number)


def _plainest(exact: Decimal) -> Number:
    if exact == (whole := int(exact)):
        return whole
    return near if _decimal(near := float(exact)) == exact else exact


@cache
def _context() -> Context:
    from decimal import Context

    return Context(prec=4 * MAX_AMOUNT_DIGITS)  # no two numbers that fit need more
