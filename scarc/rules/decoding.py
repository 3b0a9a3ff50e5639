"""Reads the stored form of a rule, which `codec` writes, and refuses what the checker would."""

import json
import marshal
import re
from typing import get_args

from scarc.rules.limits import MAX_DEPTH, MAX_PATTERN_LENGTH, MAX_TESTS
from scarc.rules.model import (
    And,
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Not,
    Now,
    Op,
    Operand,
    Or,
    Past,
    Predicate,
    Root,
    Step,
    Subject,
    Sum,
    Test,
    Variable,
    constant,
    uses_element,
)
from scarc.rules.values import Json
from scarc.rules.wellformed import PatternChecker, type_problem

_OPS = frozenset(get_args(Op))
_MOVES = {move.value: move for move in Move}
_parse_json = json.JSONDecoder().raw_decode


class MalformedRule(ValueError):
    pass


class LogicReader:
    """Reads what `logic_text` wrote. Rules share tools, subjects and tests, so each is read once.

    Parts are known again by their `marshal` bytes, which are quick to make and tell 1 from true.
    """

    def __init__(self, *, tries_patterns: bool = True) -> None:
        self._tools: dict[bytes, tuple[tuple[str, ...], tuple[str, ...]]] = {}
        self._subjects: dict[bytes, Subject] = {}
        self._tests: dict[bytes, Test] = {}
        self._typed: set[tuple[str, bytes, type]] = set()
        self._patterns = PatternChecker() if tries_patterns else None
        self._size = 0

    def read(self, text: str) -> tuple[tuple[str, ...], tuple[str, ...], Predicate]:
        """The tools, the tool patterns and the condition. Raises MalformedRule."""
        self._size = 0
        try:
            (tools, patterns, condition), end = _parse_json(text, 0)
            key = marshal.dumps((tools, patterns), 2)
            names = self._tools.get(key) or self._tools.setdefault(key, _tools(tools, patterns))
            predicate = self.predicate(condition)
        except MalformedRule:
            raise
        except (ValueError, TypeError, RecursionError):
            end = -1
        if end != len(text) or not text.isascii():
            raise MalformedRule("the logic has an unknown form")
        if self._size > MAX_TESTS:
            raise MalformedRule(f"the condition is past the limit of {MAX_TESTS:,} tests")
        return *names, predicate

    def predicate(self, data: Json, depth: int = 0, in_filter: bool = False) -> Predicate:
        kind = data[0] if type(data) is list and data else None
        if type(kind) is str and kind in _OPS and len(data) == 3:
            self._size += 1
            key = marshal.dumps(data, 2)
            if in_filter:
                return self._test(*data)
            if key not in self._tests:
                test = self._test(*data)
                if b"is" in key and uses_element(test):
                    raise MalformedRule("a `.` stands outside a filter")
                self._tests[key] = test
            return self._tests[key]
        # Joining `when` with the predicates of `block` adds a level to what the author wrote.
        if depth > MAX_DEPTH + 1:
            raise MalformedRule(f"a condition is nested past the limit of {MAX_DEPTH} levels")
        if kind == "and" or kind == "or":
            parts = tuple([self.predicate(part, depth + 1, in_filter) for part in data[1:]])
            return And(parts) if kind == "and" else Or(parts)
        if kind == "not" and len(data) == 2:
            return Not(self.predicate(data[1], depth + 1, in_filter))
        raise MalformedRule("a condition has an unknown form")

    def _test(self, op: Op, written: Json, operand: Json) -> Test:
        key = marshal.dumps(written, 2)
        subject = self._subjects.get(key)
        if subject is None:
            subject = self._subjects[key] = self._subject(written, 0)
        is_plain = type(operand) is str or type(operand) is int
        test = Test(subject, op, operand if is_plain else self._operand(operand))
        # Whether a string or an integer fits does not depend on its value.
        if not is_plain or (op, key, type(operand)) not in self._typed:
            if wrong := type_problem(test):
                raise MalformedRule(wrong[0])
            self._typed.add((op, key, type(operand)))
        if (
            op in ("matches", "like")
            and self._patterns
            and (problem := self._patterns.problem(test))
        ):
            raise MalformedRule(problem)
        return test

    def _subject(self, data: Json, depth: int) -> Subject:
        if type(data) is not list or not data or data == [None] or depth > MAX_DEPTH:
            raise MalformedRule("a subject has an unknown form")
        root, steps = self._root(data[0], depth), tuple(map(self._step, data[1:]))
        if len(steps) > 2 * MAX_DEPTH or Move.ANY in (steps if root else steps[1:]):
            raise MalformedRule("a subject has an unknown form")
        return Subject(steps, root)

    def _root(self, data: Json, depth: int) -> Root:
        match data:
            case None:
                return None
            case str():
                return Variable(data)
            case [_, _, *_]:
                return Either(tuple(self._subject(option, depth + 1) for option in data))
            case {"is": "." | "now" as kind} if len(data) == 1:
                return Element() if kind == "." else Now()
            case {"is": "earlier" | "failed" | "seen", "of": [names, patterns]} if len(data) == 2:
                return Past(data["is"], *_tools(names, patterns))
            case {"is": "sum", "of": part} if len(data) == 2:
                return Sum(self._subject(part, depth + 1))
            case {"is": str(signs), "of": list(terms)} if len(data) == 2:
                if re.fullmatch(r"[+-]+|\*+", signs) and len(terms) == len(signs) + 1:
                    read = (
                        t if type(t) in (int, float) else self._subject(t, depth + 1) for t in terms
                    )
                    return Arithmetic(tuple(read), signs)
        raise MalformedRule("a subject has an unknown form")

    def _step(self, data: Json) -> Step:
        if type(data) is str or type(data) is int:
            return data
        match data:
            case [str(name)] if name in _MOVES:
                return _MOVES[name]
            case {"where": predicate} if len(data) == 1:
                return Filter(self.predicate(predicate, in_filter=True))
        raise MalformedRule("a subject has an unknown step")

    def _operand(self, data: Json) -> Operand:
        match data:
            case None:
                return None
            case str() | int() | float():
                return constant(data)
            case list() if all(isinstance(value, str | int | float) for value in data):
                return tuple(map(constant, data))
            case {"$": str(name)} if len(data) == 1:
                return Variable(name)
            case {"subject": subject} if len(data) == 1:
                return self._subject(subject, 0)
        raise MalformedRule("an operand has an unknown form")


def _tools(names: Json, patterns: Json) -> tuple[tuple[str, ...], tuple[str, ...]]:
    is_sound = type(names) is type(patterns) is list and (names or patterns)
    if not is_sound or not all(type(name) is str for name in names + patterns):
        raise MalformedRule("the tools have an unknown form")
    if any(len(pattern) > MAX_PATTERN_LENGTH for pattern in patterns):
        raise MalformedRule(f"a tool is past the limit of {MAX_PATTERN_LENGTH:,} characters")
    return tuple(names), tuple(patterns)
