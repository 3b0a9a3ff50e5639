"""A rule's tools and condition as JSON, and the id that is made from them.

Bundles store this form and revocations name these ids, so neither may change within a format.
"""

import json
import marshal
from hashlib import sha256
from typing import assert_never, get_args

from scarc.rules.limits import MAX_DEPTH, MAX_PATTERN_LENGTH, MAX_TESTS
from scarc.rules.model import (
    And,
    Either,
    Move,
    Not,
    Op,
    Operand,
    Or,
    Predicate,
    Root,
    Rule,
    Step,
    Subject,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
    constant,
    is_list,
    map_children,
)
from scarc.rules.values import Json
from scarc.rules.wellformed import PatternChecker, type_problem

_OPS = frozenset(get_args(Op))
_MOVES = {move.value: move for move in Move}
_compact = json.JSONEncoder(separators=(",", ":")).encode
_parse_json = json.JSONDecoder().raw_decode


class MalformedRule(ValueError):
    pass


def rule_id(rule: Rule) -> str:
    """SHA-256 of the tools and the condition. Order and repeats do not count."""
    return logic_id(logic_text(rule))


def logic_text(rule: Rule) -> str:
    tools = [sorted(set(rule.tools)), sorted(set(rule.tool_patterns))]
    return _compact([*tools, encode_predicate(canonical(rule.condition))])


def logic_id(text: str) -> str:
    return sha256(text.encode("ascii")).hexdigest()


def canonical(predicate: Predicate) -> Predicate:
    match predicate:
        case Test(subject, "in", values) if is_list(values):
            distinct = sorted(set(values), key=lambda value: _compact(_encode_operand(value)))
            if len(distinct) == 1:
                return Test(subject, "==", distinct[0])
            return Test(subject, "in", tuple(distinct))
        case Test():
            return predicate
        case Not():
            return map_children(predicate, canonical)
        case And(parts) | Or(parts):
            join = all_of if isinstance(predicate, And) else any_of
            flat = join(*map(canonical, parts))
            if not isinstance(flat, type(predicate)):
                return flat
            return join(*sorted(set(flat.parts), key=lambda part: _compact(encode_predicate(part))))
        case _:
            assert_never(predicate)


def encode_predicate(predicate: Predicate) -> Json:
    match predicate:
        case Test(subject, op, operand):
            return [op, _encode_subject(subject), _encode_operand(operand)]
        case Not(part):
            return ["not", encode_predicate(part)]
        case And(parts) | Or(parts):
            return [predicate.kind, *map(encode_predicate, parts)]
        case _:
            assert_never(predicate)


def _encode_subject(subject: Subject) -> Json:
    return [_encode_root(subject.root), *map(_encode_step, subject.steps)]


def _encode_root(root: Root) -> Json:
    match root:
        case None:
            return None
        case Variable(name):
            return name
        case Either(alternatives):
            return list(map(_encode_subject, alternatives))
        case _:
            assert_never(root)


def _encode_step(step: Step) -> Json:
    match step:
        case str() | int():
            return step
        case Move():
            return [step.value]
        case _:
            assert_never(step)


def _encode_operand(operand: Operand) -> Json:
    if is_list(operand):
        return list(map(_encode_operand, operand))
    match operand:
        case None:
            return None
        case str() | int() | float():
            return constant(operand)
        case Truth():
            return operand.value
        case Variable(name):
            return {"$": name}
        case _:
            assert_never(operand)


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

    def predicate(self, data: Json, depth: int = 0) -> Predicate:
        kind = data[0] if type(data) is list and data else None
        if type(kind) is str and kind in _OPS and len(data) == 3:
            self._size += 1
            key = marshal.dumps(data, 2)
            return self._tests.get(key) or self._tests.setdefault(key, self._test(*data))
        # Joining `when` with the predicates of `block` adds a level to what the author wrote.
        if depth > MAX_DEPTH + 1:
            raise MalformedRule(f"a condition is nested past the limit of {MAX_DEPTH} levels")
        if kind == "and" or kind == "or":
            parts = tuple([self.predicate(part, depth + 1) for part in data[1:]])
            return And(parts) if kind == "and" else Or(parts)
        if kind == "not" and len(data) == 2:
            return Not(self.predicate(data[1], depth + 1))
        raise MalformedRule("a condition has an unknown form")

    def _test(self, op: Op, written: Json, operand: Json) -> Test:
        key = marshal.dumps(written, 2)
        subject = self._subjects.get(key)
        if subject is None:
            subject = self._subjects[key] = _decode_subject(written, 0)
        is_plain = type(operand) is str or type(operand) is int
        test = Test(subject, op, operand if is_plain else _decode_operand(operand))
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


def _tools(names: Json, patterns: Json) -> tuple[tuple[str, ...], tuple[str, ...]]:
    is_sound = type(names) is type(patterns) is list and (names or patterns)
    if not is_sound or not all(type(name) is str for name in names + patterns):
        raise MalformedRule("the tools have an unknown form")
    if any(len(pattern) > MAX_PATTERN_LENGTH for pattern in patterns):
        raise MalformedRule(f"a tool is past the limit of {MAX_PATTERN_LENGTH:,} characters")
    return tuple(names), tuple(patterns)


def _decode_subject(data: Json, depth: int) -> Subject:
    match data:
        case [None, *steps] if steps:
            root: Root = None
        case [str(name), *steps]:
            root = Variable(name)
        case [[_, _, *_] as options, *steps] if depth < MAX_DEPTH:
            root = Either(tuple(_decode_subject(option, depth + 1) for option in options))
        case _:
            raise MalformedRule("a subject has an unknown form")
    decoded = tuple(map(_decode_step, steps))
    if len(decoded) > 2 * MAX_DEPTH or Move.ANY in decoded[root is None :]:
        raise MalformedRule("a subject has an unknown form")
    return Subject(decoded, root)


def _decode_step(data: Json) -> Step:
    if type(data) is str or type(data) is int:
        return data
    match data:
        case [str(name)] if name in _MOVES:
            return _MOVES[name]
    raise MalformedRule("a subject has an unknown step")


def _decode_operand(data: Json) -> Operand:
    match data:
        case None:
            return None
        case str() | int() | float():
            return constant(data)
        case list() if all(isinstance(value, str | int | float) for value in data):
            return tuple(map(constant, data))
        case {"$": str(name)} if len(data) == 1:
            return Variable(name)
    raise MalformedRule("an operand has an unknown form")
