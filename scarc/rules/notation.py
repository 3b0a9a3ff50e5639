"""Compiled rules written back in the language's notation, on one line and with no parser."""

import json
import re
from typing import assert_never

from scarc.rules.model import (
    And,
    Either,
    Move,
    Not,
    Operand,
    Or,
    Predicate,
    Rule,
    Subject,
    Test,
    Truth,
    Variable,
    is_list,
)
from scarc.rules.values import Json

RESERVED = frozenset({"and", "or", "not", "true", "false"})

_BARE_TOOL = re.compile(r"(?:[A-Za-z0-9_.:-]|/(?!/))+")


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


def tools_text(rule: Rule) -> str:
    return " | ".join([*map(tool_text, rule.tools), *rule.tool_patterns])


def subject_text(subject: Subject) -> str:
    match subject.root:
        case Variable(name):
            text = f"${name}"
        case Either(alternatives):
            text = " | ".join(map(subject_text, alternatives))
        case None:
            text = ""
        case _:
            assert_never(subject.root)
    for step in subject.steps:
        match step:
            case str():
                text += "." + key_text(step) if text else key_text(step)
            case int():
                text += f"[{step}]"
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
        case Truth():
            return json_text(operand.value)
        case str() if "\\" in operand and '"' not in operand and operand.isprintable():
            return f'r"{operand}"'
        case str() | int() | float() | None:
            return json_text(operand)
        case _:
            assert_never(operand)


def predicate_text(predicate: Predicate) -> str:
    """The empty `and` and `or` have no notation of their own, so a tautology stands in."""
    match predicate:
        case Test(subject, "exists"):
            return f"{subject_text(subject)} exists"
        case Test(subject, op, operand):
            return f"{subject_text(subject)} {op} {operand_text(operand)}"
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
