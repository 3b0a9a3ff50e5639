"""A rule's tools and condition as JSON, and the id that is made from them.

Bundles store this form and revocations name these ids, so neither may change within a format.
"""

import json
from hashlib import sha256
from typing import get_args

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.model import (
    And,
    Either,
    Move,
    Not,
    Op,
    Operand,
    Or,
    Predicate,
    Rule,
    Step,
    Subject,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
    constant,
)
from scarc.rules.values import Json
from scarc.rules.wellformed import operand_pattern_problem, type_problem

_OPS = frozenset(get_args(Op))
_MOVES = {move.value: move for move in Move}
_compact = json.JSONEncoder(separators=(",", ":")).encode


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


class LogicReader:
    def read(self, text: str) -> tuple[tuple[str, ...], tuple[str, ...], Predicate]:
        tools, patterns, condition = json.loads(text)
        return tuple(tools), tuple(patterns), decode_predicate(condition)


def canonical(predicate: Predicate) -> Predicate:
    match predicate:
        case Test(subject, "in", tuple(values)):
            distinct = sorted(set(values), key=lambda value: _compact(_encode_operand(value)))
            if len(distinct) == 1:
                return Test(subject, "==", distinct[0])
            return Test(subject, "in", tuple(distinct))
        case Test():
            return predicate
        case Not(part):
            return Not(canonical(part))
    join = all_of if isinstance(predicate, And) else any_of
    flat = join(*map(canonical, predicate.parts))
    if not isinstance(flat, type(predicate)):
        return flat
    return join(*sorted(set(flat.parts), key=lambda part: _compact(encode_predicate(part))))


def encode_predicate(predicate: Predicate) -> Json:
    match predicate:
        case Test(subject, op, operand):
            return [op, _encode_subject(subject), _encode_operand(operand)]
        case Not(part):
            return ["not", encode_predicate(part)]
    return [predicate.kind, *map(encode_predicate, predicate.parts)]


def _encode_subject(subject: Subject) -> Json:
    root: Json = None
    if isinstance(subject.root, Variable):
        root = subject.root.name
    elif subject.root is not None:
        root = list(map(_encode_subject, subject.root.alternatives))
    return [root, *([step.value] if isinstance(step, Move) else step for step in subject.steps)]


def _encode_operand(operand: Operand) -> Json:
    match operand:
        case Variable(name):
            return {"$": name}
        case Truth():
            return operand.value
        case tuple():
            return list(map(_encode_operand, operand))
    return None if operand is None else constant(operand)


def decode_predicate(data: Json, depth: int = 0) -> Predicate:
    """Raises MalformedRule for anything that the checker would not have let through."""
    # Joining `when` with the predicates of `block` adds a level to what the author wrote.
    if depth > MAX_DEPTH + 1:
        raise MalformedRule(f"a condition is nested past the limit of {MAX_DEPTH} levels")
    match data:
        case ["and", *parts]:
            return And(tuple([decode_predicate(part, depth + 1) for part in parts]))
        case ["or", *parts]:
            return Or(tuple([decode_predicate(part, depth + 1) for part in parts]))
        case ["not", part]:
            return Not(decode_predicate(part, depth + 1))
        case [str(op), subject, operand] if op in _OPS:
            test = Test(_decode_subject(subject, 0), data[0], _decode_operand(operand))
            if wrong := type_problem(test):
                raise MalformedRule(wrong[0])
            if problem := operand_pattern_problem(test):
                raise MalformedRule(problem)
            return test
    raise MalformedRule("a condition has an unknown form")


def _decode_subject(data: Json, depth: int) -> Subject:
    match data:
        case [None, *steps] if steps:
            root: Variable | Either | None = None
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
