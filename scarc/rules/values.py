"""How a scalar reads as text, as a number and as a truth."""

from __future__ import annotations

import re
from math import inf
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
    """A `$NAME` that the host did not supply, or an element that the run lacks: neither exists."""

    __slots__ = ()


class Unreadable(Undecided):
    """A field of a text that could not be parsed. Its values, if any, are among `candidates`."""

    __slots__ = ("candidates",)

    def __init__(self, why: str, candidates: list[str]) -> None:
        self.why = why
        self.candidates = candidates


class Advice(str):
    """A `why` in whole sentences that say what to do, which a message gives as they are."""

    __slots__ = ()


class Doubtful(Undecided):
    """A filtered list of which some elements may or may not be in it."""

    __slots__ = ("members",)

    def __init__(self, why: str, members: list[tuple[Any, bool]]) -> None:
        """`members` are the elements' nodes, each with whether it is surely in the list."""
        self.why = why
        self.members = members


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


def equality_class(scalar: Json) -> object:
    """A key that two scalars share wherever a test can find them equal."""
    if isinstance(scalar, Undecided):
        return Undecided
    number = None if scalar is None else number_of(scalar)
    if number is not None and abs(number) != inf:
        return number
    truth = truth_of(scalar)
    return text_of(scalar if number is None else number) if truth is None else truth


def is_absent(value: Json) -> bool:
    return value is None or (isinstance(value, CONTAINERS) and not value)
