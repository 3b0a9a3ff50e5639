"""Rules in plain words, for people and for models."""

from typing import assert_never

from scarc.rules.model import (
    ALWAYS,
    And,
    Either,
    Move,
    Not,
    Or,
    Predicate,
    Rule,
    Subject,
    Test,
    Truth,
    is_list,
)
from scarc.rules.notation import operand_text, subject_text, tools_text
from scarc.rules.views import field_at

# Each operator's words, and their negation.
_VERBS = {
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    "in": ("is", "is not"),
    ">": ("is over", "is not over"),
    "<": ("is below", "is not below"),
    ">=": ("is at least", "is not at least"),
    "<=": ("is at most", "is not at most"),
    "contains": ("contains", "does not contain"),
    "matches": ("matches", "does not match"),
    "like": ("is like", "is not like"),
    "under": ("is inside", "is outside"),
    "exists": ("is given", "is missing"),
}
_MODES = {
    "block": "Blocks",
    "ask": "Asks a person before",
    "shadow": "Records, and does not block,",
    "off": "Is off. It would block",
}


def describe(rule: Rule) -> str:
    tools = "any tool" if "*" in rule.tool_patterns else tools_text(rule).replace(" | ", " or ")
    if rule.condition == ALWAYS:
        return f"{_MODES[rule.mode]} every call to {tools}."
    return f"{_MODES[rule.mode]} a call to {tools} if {describe_condition(rule.condition)}."


def describe_condition(predicate: Predicate, *, is_negated: bool = False) -> str:
    match predicate:
        case Test():
            return _test(predicate, is_negated)
        case Not(part):
            return describe_condition(part, is_negated=not is_negated)
        case And() | Or():
            is_conjunction = isinstance(predicate, And) != is_negated
        case _:
            assert_never(predicate)
    parts = []
    for part in predicate.parts:
        words = describe_condition(part, is_negated=is_negated)
        parts.append(f"({words})" if _is_compound(part) else words)
    if not parts:
        return "always" if is_conjunction else "never"
    return (" and " if is_conjunction else " or ").join(parts)


def _is_compound(predicate: Predicate) -> bool:
    if isinstance(predicate, Not):
        return _is_compound(predicate.part)
    return isinstance(predicate, And | Or)


def _test(test: Test, is_negated: bool) -> str:
    subject, op, operand = test
    field = field_at(subject.steps)
    if field and field.type == "bool" and op == "==" and isinstance(operand, Truth):
        return "the " + field.noun.format("a" if operand.value != is_negated else "no")
    if op == "in" and is_list(operand):
        *others, last = [*map(operand_text, operand)] or ["in an empty list"]
        value = f"{', '.join(others)} or {last}" if others else last
    else:
        value = "" if op == "exists" else operand_text(operand)
    if any(step is Move.EACH for step in subject.steps):
        noun = f"{'no' if is_negated else 'some'} {_noun(subject).removeprefix('any ')}"
        return f"{noun} {_VERBS[op][False]} {value}".rstrip()
    return f"{_noun(subject)} {_VERBS[op][is_negated]} {value}".rstrip()


def _noun(subject: Subject) -> str:
    steps, root = subject.steps, subject.root
    if not steps and isinstance(root, Either):
        return " or ".join(map(_noun, root.alternatives))
    if root is None and steps in ((Move.ANY,), (Move.EACH,)):
        return "any argument"
    field = field_at(steps[-2:])
    if field and field.type != "bool":
        return field.noun or f"{steps[-1]} of {_noun(Subject(steps[:-2], root))}"
    before = Subject(steps[:-1], root)
    match steps[-1:]:
        case (Move.PATH,):
            return _noun(before)
        case (Move.EACH,):
            return _noun(before) if field_at(steps[-3:-1]) else f"item of {_noun(before)}"
        case (int(position),) if field_at(steps[-3:-1]):
            place = {0: "first", 1: "second", -1: "last"}.get(position)
            return f"{place} {_noun(before)}" if place else f"{_noun(before)} [{position}]"
        case (Move.LOWER,):
            return f"{_noun(before)} (in any case)"
        case (Move.LEN,):
            return f"length of {_noun(before)}"
    return subject_text(subject)
