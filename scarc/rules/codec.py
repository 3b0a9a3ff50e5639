"""A rule's tools and condition as JSON, and the id that is made from them.

Bundles store this form and revocations name these ids, so neither may change within a format.
"""

import json
from hashlib import sha256
from typing import assert_never

from scarc.rules.model import (
    And,
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Not,
    Now,
    Operand,
    Or,
    Part,
    Past,
    Predicate,
    Root,
    Rule,
    Step,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
    constant,
    is_list,
    is_simple,
    map_children,
)
from scarc.rules.values import Json

_compact = json.JSONEncoder(separators=(",", ":")).encode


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
            subject = map_children(subject, _with_canonical_filters)
            if len(distinct) == 1:
                return Test(subject, "==", distinct[0])
            return Test(subject, "in", tuple(distinct))
        case Test():
            return (
                predicate
                if is_simple(predicate)
                else map_children(predicate, _with_canonical_filters)
            )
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


def _with_canonical_filters(part: Part) -> Part:
    return (
        map_children(part, _with_canonical_filters)
        if isinstance(part, Subject)
        else canonical(part)
    )


def encode_predicate(predicate: Predicate) -> Json:
    match predicate:
        case Test(subject, op, operand):
            return [op, encode_subject(subject), _encode_operand(operand)]
        case Not(part):
            return ["not", encode_predicate(part)]
        case And(parts) | Or(parts):
            return [predicate.kind, *map(encode_predicate, parts)]
        case _:
            assert_never(predicate)


def encode_subject(subject: Subject) -> Json:
    return [_encode_root(subject.root), *map(_encode_step, subject.steps)]


def _encode_root(root: Root) -> Json:
    match root:
        case None:
            return None
        case Variable(name):
            return name
        case Either(alternatives):
            return list(map(encode_subject, alternatives))
        case Element() | Now():
            return {"is": root.kind}
        case Past(name, tools, patterns):
            return {"is": name, "of": [sorted(set(tools)), sorted(set(patterns))]}
        case Sum(part):
            return {"is": "sum", "of": encode_subject(part)}
        case Arithmetic(terms, signs):
            of = [encode_subject(t) if isinstance(t, Subject) else constant(t) for t in terms]
            return {"is": signs, "of": of}
        case _:
            assert_never(root)


def _encode_step(step: Step) -> Json:
    match step:
        case str() | int():
            return step
        case Move():
            return [step.value]
        case Filter(predicate):
            return {"where": encode_predicate(predicate)}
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
        case Subject():
            return {"subject": encode_subject(operand)}
        case _:
            assert_never(operand)
