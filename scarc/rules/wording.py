"""Rules in plain words, for people and for models."""

from typing import assert_never

from scarc.rules.model import (
    ALWAYS,
    And,
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Not,
    Now,
    Or,
    Past,
    Predicate,
    Rule,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    is_direct,
    is_list,
    subjects_in,
)
from scarc.rules.notation import operand_text, right_text, subject_text, tools_text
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
_RUN_LISTS = {
    "earlier": "earlier calls to {}",
    "failed": "failed calls to {}",
    "seen": "objects in results of {}",
}
_SIGNS = {"+": "plus", "-": "minus", "*": "times"}
_MODES = {
    "block": "Blocks",
    "ask": "Asks a person before",
    "warn": "Warns the model of, and does not block,",
    "shadow": "Records, and does not block,",
    "off": "Is off. It would block",
}


def describe(rule: Rule) -> str:
    tools = _tools(rule)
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
        value = "" if op == "exists" else right_text(test)
    if isinstance(operand, Subject):
        value = _noun(operand)
    if op == "exists" and _is_list(subject):
        return f"there are{' no' if is_negated else ''} {_noun(subject)}"
    if any(step is Move.EACH for step in subject.steps):
        noun = f"{'no' if is_negated else 'some'} {_noun(subject).removeprefix('any ')}"
        return f"{noun} {_VERBS[op][False]} {value}".rstrip()
    return f"{_noun(subject)} {_VERBS[op][is_negated]} {value}".rstrip()


def _noun(subject: Subject) -> str:
    steps, root = subject.steps, subject.root
    if not steps:
        return _root_noun(subject)
    if root is None and steps in ((Move.ANY,), (Move.EACH,)):
        return "any argument"
    field = field_at(steps[-2:])
    if field and field.type != "bool":
        return field.noun or f"{steps[-1]} of {_noun(Subject(steps[:-2], root))}"
    before = Subject(steps[:-1], root)
    match steps[-1:]:
        case (Filter(predicate),):
            items = _noun(before) if _is_list(before) else f"items of {_noun(before)}"
            return f"{items} (where {describe_condition(predicate)})"
        case (0 | -1 as end,) if _is_list(before):
            return f"the {'last' if end else 'first'} of the {_noun(before)}"
        case (Move.LEN,) if _is_list(before):
            return f"the number of {_noun(before)}"
        case (str(),) if isinstance(root, Past) or not is_direct(subject):
            start = max(
                at for at in range(len(steps) + 1) if at == 0 or not isinstance(steps[at - 1], str)
            )
            return (
                f"{subject_text(Subject(steps[start:]))} of {_noun(Subject(steps[:start], root))}"
            )
        case (Move.TIME,):
            return _noun(before)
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
    if isinstance(root, Element):
        return "its " + subject_text(subject).removeprefix(".")
    return subject_text(subject)


def _is_list(subject: Subject) -> bool:
    return (
        isinstance(subject.steps[-1], Filter) if subject.steps else isinstance(subject.root, Past)
    )


def _root_noun(subject: Subject) -> str:
    match root := subject.root:
        case Past(name):
            return _RUN_LISTS[name].format(_tools(root))
        case Sum(part):
            return f"the sum of {_noun(part)}"
        case Arithmetic(terms, signs):
            if not any(isinstance(one.root, Past) for one in subjects_in(subject)):
                return subject_text(subject)
            nouns = [_noun(term) if isinstance(term, Subject) else str(term) for term in terms]
            words = (f"{_SIGNS[sign]} {noun}" for sign, noun in zip(signs, nouns[1:], strict=True))
            return f"({' '.join([nouns[0], *words])})"
        case Element():
            return "it"
        case Either(alternatives):
            return " or ".join(map(_noun, alternatives))
        case Now() | Variable() | None:
            return subject_text(subject)
        case _:
            assert_never(root)


def _tools(named: Rule | Past) -> str:
    return "any tool" if "*" in named.tool_patterns else tools_text(named).replace(" | ", " or ")
