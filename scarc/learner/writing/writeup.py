"""Turns a condition into a rule that a person can review: a name, a reason and examples."""

import re
from collections.abc import Container, Iterator, Sequence

from scarc.learner.candidates.candidate import last_key
from scarc.learner.candidates.priors import SQL_CHANGES
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.mentions import name_parts
from scarc.learner.search.successes import Packed, unpack
from scarc.learner.writing.advice import instead_for
from scarc.learner.writing.excerpt import tested_part
from scarc.rules.call import Request
from scarc.rules.codec import rule_id
from scarc.rules.evaluator import evaluate
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Mode,
    Move,
    Not,
    Predicate,
    Rule,
    Truth,
    conjuncts,
    tests_in,
)
from scarc.rules.notation import json_text
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub
from scarc.syntax.printer import Example

_LONGEST_NAME = 48
_LONGEST_REASON = 160
_LONGEST_EXAMPLE = 400
_WRAPPED = re.compile(r"""["']message["']: ?"([^"]{12,})"|^Error: \w+\((['"])(.+)\2\)$""")
_SYMBOLS = {"/": "root", "~": "home", ".": "dot", "*": "all", "^```": "markdown"}


def rule_for(
    tool: str, condition: Predicate, failures: Sequence[Failure], mode: Mode, taken: Container[str]
) -> Rule:
    is_denied = failures[0].complaint.cause in (Cause.DENIED, Cause.RULED_OUT)
    rule = Rule("", (tool,), condition, (), "L2" if is_denied else "L1", mode, _reason(failures[0]))
    return rule._replace(name=_name(rule, taken), instead=instead_for(rule, failures))


def one_line(text: str, limit: int = _LONGEST_REASON) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _reason(failure: Failure) -> str:
    text = failure.complaint.text
    if inner := _WRAPPED.search(text):
        text = inner[1] or inner[3]
    if len(text) < 40 and not failure.complaint.cause.is_refusal:
        return one_line(
            f"Calls like this kept failing: {text}" if text else "Such calls kept failing."
        )
    return one_line(text) or "A call like this was refused."


def _name(rule: Rule, taken: Container[str]) -> str:
    """It depends on the condition alone, unless another rule has it."""
    words = [word for part in conjuncts(rule.condition) for word in _words(part)]
    views = {step for test in tests_in(rule.condition) for step in test.subject.steps}
    if Move.SHELL not in views and Move.SQL not in views:
        words = name_parts(re.split(r"__|[./:]", rule.tools[0])[-1]) + words
    name = "no"
    for word in dict.fromkeys(word for word in words if word.isascii()):
        if len(name) + len(word) < _LONGEST_NAME:
            name += f"_{word}"
    digest = rule_id(rule)
    choices = [name] * (name != "no") + [f"{name}_{digest[:size]}" for size in range(6, 65)]
    return next(choice for choice in choices if choice not in taken)


def _words(part: Predicate) -> list[str]:
    test = next(tests_in(part))
    key = name_parts(last_key(test.subject))
    if isinstance(part, Not):
        return ["without", *key]
    if isinstance(part, And):
        return ["other", *key]
    if test.op in ORDER_OPS:
        length = ["length"] * (Move.LEN in test.subject.steps)
        return [
            *key,
            *length,
            "over" if test.op[0] == ">" else "under",
            *name_parts(str(test.operand)),
        ]
    if test.op == "exists" or isinstance(test.operand, Truth):
        return ["not"] * (test.operand is Truth.FALSE) + key
    values = test.operand if isinstance(test.operand, tuple) else (test.operand,)
    if key == ["flags"]:  # spellings of one flag
        values = (max(map(str, values), key=len),)
    if values == SQL_CHANGES:
        return ["changes"]
    text = " ".join(map(str, values[:3]))
    if text in _SYMBOLS:
        return [_SYMBOLS[text]]
    if test.op == "matches":
        text = "unquoted url" if "https?" in text else re.sub(r"\\[a-z]", " ", text)
    return re.findall(r"[a-z0-9]+", text.lower())


def allowed_calls(rule: Rule, nearest: Sequence[Packed]) -> list[tuple[Json, Json]]:
    return [tested_part(rule, *scrub(list(unpack(packed)))) for packed in nearest]


def examples_for(
    rule: Rule, failures: Sequence[Failure], nearest: Sequence[Packed]
) -> list[Example]:
    refused = [tested_part(rule, one.shown.args, one.shown.context) for one in failures[:20]]
    refused.sort(key=lambda call: len(json_text(call)))
    return [
        *list(_holding(rule, refused, blocked=True))[:2],
        *_holding(rule, allowed_calls(rule, nearest), blocked=False),
    ]


def _holding(rule: Rule, calls: Sequence[tuple[Json, Json]], *, blocked: bool) -> Iterator[Example]:
    """Taking out a secret, or cutting a long text, may change what the rule says of a call."""
    (tool,) = rule.tools
    seen = set()
    for whole, context in calls:
        for args in _shortenings(whole):
            text = json_text([args, context])
            is_writable = len(text) <= 2 * _LONGEST_EXAMPLE and not re.search("NaN|Infinity", text)
            if is_writable and evaluate(rule, Request(tool, args, context)) is blocked:
                if text not in seen:
                    yield Example(blocked, tool, args, context)
                seen.add(text)
                break


def _shortenings(args: Json) -> Iterator[Json]:
    """The arguments whole, or with a long text cut down to one of its lines."""
    if not isinstance(args, dict):
        return
    key = max(args, key=lambda key: len(json_text(args[key])), default="")
    if isinstance(args.get(key), str) and len(args[key]) > _LONGEST_EXAMPLE:
        for line in filter(str.strip, args[key].splitlines()[:100]):
            yield {**args, key: line[:_LONGEST_EXAMPLE]}
    yield args
