"""How a scalar reads as text, as a number and as a truth."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from decimal import Decimal

Json: TypeAlias = Any
Number: TypeAlias = "int | float | Decimal"

CONTAINERS = (list, dict)  # faster to test for than `list | dict`, which is built each time

DECIMAL = re.compile(r"[+-]?(?:([0-9]+)|(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+)(?:[eE][+-]?[0-9]+)?)")
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)
# Python refuses to convert longer integers from or to text, since that takes quadratic time.
_MAX_DIGITS = 4000


class Undecided:
    """The third truth value, and a value that could not be read. It says what was wrong."""

    __slots__ = ("why",)

    def __init__(self, why: str) -> None:
        self.why = why

    def __repr__(self) -> str:
        return f"Undecided({self.why!r})"


class Unsupplied(Undecided):
    """A `$NAME` that the host did not supply."""

    __slots__ = ()


class SharedList(list[Any]):
    """A list that a view hands out in many places, and that is searched once for them all."""


Outcome: TypeAlias = bool | Undecided


def integer(digits: str) -> Number:
    if len(digits) <= _MAX_DIGITS:
        return int(digits)
    from decimal import Decimal

    return Decimal(digits)


def text_of(scalar: Json) -> str:
    if isinstance(scalar, str):
        return scalar
    if isinstance(scalar, bool):
        return "true" if scalar else "false"
    if isinstance(scalar, float):
        if scalar.is_integer():
            return str(int(scalar))
        return repr(scalar).replace("inf", "Infinity").replace("nan", "NaN")
    try:
        return str(scalar)
    except ValueError:
        from decimal import Decimal

        return str(Decimal(scalar))


def number_of(scalar: Json) -> Number | None:
    """None for NaN and for text that spells no number."""
    if not isinstance(scalar, str):
        return scalar if scalar == scalar else None
    spelled = DECIMAL.fullmatch(scalar.strip())
    if spelled is None:
        return None
    return integer(spelled[0]) if spelled[1] else float(spelled[0])


def truth_of(scalar: Json) -> bool | None:
    if isinstance(scalar, str):
        return TRUTHS.get(scalar.strip().lower())
    return bool(scalar) if scalar in (0, 1) else None


def is_absent(value: Json) -> bool:
    return value is None or (isinstance(value, CONTAINERS) and not value)
