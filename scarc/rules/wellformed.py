"""Which tests make sense. The checker and the bundle loader refuse the same ones."""

import math
from typing import Any

from scarc.rules.comparison import is_path
from scarc.rules.model import ORDER_OPS, TEXT_OPS, Test, Variable, constants_of, is_list
from scarc.rules.patterns import pattern_problem, re2_options, utf8


def type_problem(test: Test) -> tuple[str, str] | None:
    """What is wrong with the operand's type, and how to put it right."""
    op, operand = test.op, test.operand
    if op == "under" and not is_path(test.subject):
        return "`under` needs a `path` view on its left", "write `path(x) under …`"
    if (op == "exists") != (operand is None):
        return f"`{op}` has the wrong number of operands", "only `exists` takes no value"
    if op == "in" and not is_list(operand):
        return "`in` takes a list", "put the value in square brackets, or use `==`"
    if op != "in" and is_list(operand):
        return f"`{op}` takes one value, not a list", "use `in`, or one test a value joined by `or`"
    if isinstance(operand, Variable):
        if op in ("matches", "like"):
            return (
                f"`{op}` cannot take its pattern from the context",
                "write the pattern as a string",
            )
    elif op in ORDER_OPS and not isinstance(operand, int | float):
        return f"`{op}` takes a number", "write a number, without quotes"
    elif op in TEXT_OPS and not isinstance(operand, str):
        return f"`{op}` takes a string", "put the value in double quotes"
    for value in constants_of(operand):
        if isinstance(value, float) and not math.isfinite(value):
            return "the number is too large", "write it out as an integer"
    return None


def operand_pattern_problem(test: Test) -> str | None:
    if test.op in ("matches", "like") and isinstance(test.operand, str):
        return pattern_problem(test.operand, is_regex=test.op == "matches")
    return None


class PatternChecker:
    """`operand_pattern_problem` for many tests. It only parses what is too small to fail later."""

    def __init__(self) -> None:
        self._parsed: Any = None

    def problem(self, test: Test) -> str | None:
        pattern = test.operand if test.op == "matches" else None
        if isinstance(pattern, str) and _is_small(pattern) and self._parses(pattern):
            return None
        return operand_pattern_problem(test)

    def _parses(self, pattern: str) -> bool:
        import re2

        self._parsed = self._parsed or re2.Set.SearchSet(re2_options())
        try:
            self._parsed.Add(utf8(pattern))
        except re2.error:
            return False
        return True


def _is_small(pattern: str) -> bool:
    """Only a counted repeat or a Unicode class makes a short pattern too large to compile."""
    return len(pattern) <= 500 and not ("{" in pattern or "\\p" in pattern or "\\P" in pattern)
