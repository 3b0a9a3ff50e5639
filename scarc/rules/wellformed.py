"""Which tests make sense. The checker and the bundle loader refuse the same ones."""

import math
from typing import Any

from scarc.rules.comparison import is_path
from scarc.rules.model import (
    ORDER_OPS,
    TEXT_OPS,
    Arithmetic,
    Either,
    Filter,
    Move,
    Part,
    Past,
    Subject,
    Sum,
    Test,
    Variable,
    children,
    constants_of,
    is_list,
    is_number,
    split_filters,
    terms_of,
)
from scarc.rules.patterns import pattern_problem, re2_options, utf8

_RUN_LIST_HELP = (
    "after any filters, write `[-1]` for the latest, `exists`, `len(…)` or `sum(….key)`"
)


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
    if wrong := subject_problem(test.subject, is_tested_for_existence=op == "exists"):
        return wrong
    if isinstance(operand, Subject):
        if op in ("matches", "like"):
            return f"`{op}` cannot take its pattern from a subject", "write the pattern as a string"
        if is_path(operand) != is_path(test.subject):
            return (
                "a `path` view can only be compared with another",
                "write `path(…)` on both sides",
            )
        return subject_problem(operand)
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


def subject_problem(
    subject: Subject, *, is_tested_for_existence: bool = False, is_summed: bool = False
) -> tuple[str, str] | None:
    """What is wrong with a subject, apart from the tests in its filters."""
    root = subject.root
    if is_number(subject) and subject.steps:
        return "a number has no parts", "remove the steps"
    if isinstance(root, Arithmetic) and not all(
        math.isfinite(t) for t in root.terms if type(t) is float
    ):
        return "the number is too large", "write it out as an integer"
    if isinstance(root, Past):
        first = split_filters(subject)[1][:1]
        is_whole = first == (Move.LEN,) if first else is_tested_for_existence
        is_one = bool(first) and isinstance(first[0], int)
        if not (is_whole or is_one or (is_summed and first and isinstance(first[0], str))):
            return f"`{root.name}(…)` is a list that no rule picks from", _RUN_LIST_HELP
    for term in terms_of(root):
        if isinstance(root, Either) and (is_number(term) or _is_whole_run_list(term)):
            return "`|` joins single values, and no amounts or lists of the run", _RUN_LIST_HELP
        if wrong := subject_problem(term, is_summed=is_summed or isinstance(root, Sum)):
            return wrong
    return None


def _is_whole_run_list(subject: Subject) -> bool:
    first = split_filters(subject)[1][:1]
    return isinstance(subject.root, Past) and not (first and isinstance(first[0], int))


def depth_of(part: Part | int | float) -> int:
    """How deeply a part nests, for the limit. A filter takes as much of the stack as five steps."""
    if isinstance(part, int | float):
        return 0
    if isinstance(part, Subject):
        filters = [5 + depth_of(step.predicate) for step in part.steps if isinstance(step, Filter)]
        terms = [depth_of(term) + (2 if is_number(part) else 0) for term in terms_of(part.root)]
        return len(part.steps) + max([0, *filters, *terms])
    return max(map(depth_of, children(part)), default=0) + 1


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
