"""Compiled rules written back in the language's notation, on one line and with no parser."""

import json
import re
from typing import assert_never

from scarc.rules.model import (
    TEXT_OPS,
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
    Past,
    Predicate,
    Rule,
    Subject,
    Sum,
    Term,
    Test,
    Truth,
    Variable,
    is_list,
    is_time,
)
from scarc.rules.numbers import SECONDS_IN, time_text
from scarc.rules.values import Json

RESERVED = frozenset({"and", "or", "not", "true", "false"})

_BARE_TOOL = re.compile(r"(?:[A-Za-z0-9_.:-]|/(?!/))+")
_FIRST_DATE, _LAST_DATE = 10**8, 10**11  # in seconds: from 1973 to about the year 5000


def json_text(value: Json) -> str:
    """JSON with letters left readable, and all that a terminal or editor would act on escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def can_be_key(key: str) -> bool:
    """Backticks have no escapes, so a few keys cannot be written in a rule."""
    return "`" not in key and key.isprintable()


def key_text(key: str) -> str:
    return key if is_name(key) and key not in RESERVED else f"`{key}`"


def tool_text(name: str) -> str:
    return name if _BARE_TOOL.fullmatch(name) else json_text(name)


def tools_text(rule: Rule | Past) -> str:
    return " | ".join([*map(tool_text, rule.tools), *rule.tool_patterns])


def subject_text(subject: Subject) -> str:
    match subject.root:
        case Variable(name):
            text = f"${name}"
        case Either(alternatives):
            text = " | ".join(map(subject_text, alternatives))
        case None:
            text = ""
        case Element():
            text = "."
        case Past(name):
            text = f"{name}({tools_text(subject.root)})"
        case Now():
            text = "now()"
        case Sum(part):
            text = f"sum({subject_text(part)})"
        case Arithmetic() as amount:
            text = _amount_text(amount)
        case _:
            assert_never(subject.root)
    for step in subject.steps:
        match step:
            case str():
                text += key_text(step) if text in ("", ".") else "." + key_text(step)
            case int():
                text += f"[{step}]"
            case Filter(predicate):
                text += f"[{predicate_text(predicate)}]"
            case Move.ANY:
                text = "*"
            case Move.EACH:
                text = (text or "*") + "[*]"
            case Move():
                text = f"{step.value}({text})"
            case _:
                assert_never(step)
    return text


def operand_text(operand: Operand) -> str:
    if is_list(operand):
        return "[" + ", ".join(map(operand_text, operand)) + "]"
    match operand:
        case Variable(name):
            return f"${name}"
        case Subject():
            return _marked(operand)
        case Truth():
            return json_text(operand.value)
        case str() if "\\" in operand and '"' not in operand and operand.isprintable():
            return f'r"{operand}"'
        case str() | int() | float() | None:
            return json_text(operand)
        case _:
            assert_never(operand)


def right_text(test: Test) -> str:
    """A test's operand, as a date or a duration where its subject says that it is one."""
    subject, op, operand = test
    if type(operand) is int and op not in TEXT_OPS:
        if is_time(subject) and _FIRST_DATE <= operand <= _LAST_DATE:
            return json_text(time_text(operand))
        if isinstance(subject.root, Arithmetic) and _has_time(subject.root):
            return _duration_text(operand)
    return operand_text(operand)


def _amount_text(amount: Arithmetic) -> str:
    texts = []
    for term in amount.terms:
        if not isinstance(term, Subject):
            texts.append(_duration_text(term) if _has_time(amount) else json_text(term))
        elif isinstance(term.root, Arithmetic) and (
            "*" in amount.signs or "*" not in term.root.signs
        ):
            texts.append(f"arg({subject_text(term)})")  # which serves as parentheses
        else:
            texts.append(subject_text(term))
    rest = (f" {sign} {text}" for sign, text in zip(amount.signs, texts[1:], strict=True))
    return texts[0] + "".join(rest)


def _has_time(amount: Arithmetic) -> bool:
    subjects = (term for term in amount.terms if isinstance(term, Subject))
    return "*" not in amount.signs and any(
        is_time(t) or t.steps[-1:] == ("time",) for t in subjects
    )


def _duration_text(seconds: float) -> str:
    if type(seconds) is not int or not 0 < seconds < _LAST_DATE:
        return json_text(seconds)
    unit = next(unit for unit, size in SECONDS_IN.items() if seconds % size == 0)
    return f"{seconds // SECONDS_IN[unit]}{unit}"


def _first_term(term: Term) -> Term:
    while isinstance(term, Subject) and isinstance(term.root, Arithmetic):
        term = term.root.terms[0]
    return term


def _marked(subject: Subject) -> str:
    """A subject for the right of a test, which neither a bare key nor a bare `$name` can be."""
    text, first = subject_text(subject), _first_term(subject)
    if isinstance(subject.root, Variable) and not subject.steps:
        return f"arg({text})"
    if not isinstance(first, Subject) or first.root is not None:
        return text
    own = subject_text(first)
    is_viewed = any(isinstance(step, Move) and step.value.isalpha() for step in first.steps)
    return f"arg({own}){text[len(own) :]}" if text.startswith(own) and not is_viewed else text


def predicate_text(predicate: Predicate) -> str:
    """The empty `and` and `or` have no notation of their own, so a tautology stands in."""
    match predicate:
        case Test(subject, op, _):
            text = subject_text(subject)
            if isinstance(subject.root, Arithmetic) and (
                op == "exists" or not isinstance(_first_term(subject), Subject)
            ):
                text = f"arg({text})"
            return f"{text} exists" if op == "exists" else f"{text} {op} {right_text(predicate)}"
        case Not(part):
            return f"not ({predicate_text(part)})"
        case And(()):
            return "$tool exists"
        case Or(()):
            return "not ($tool exists)"
        case And(parts) | Or(parts):
            return f" {predicate.kind} ".join(
                f"({predicate_text(part)})" if isinstance(part, And | Or) else predicate_text(part)
                for part in parts
            )
        case _:
            assert_never(predicate)
