"""Turns a condition into a rule that a person can review: a name, a reason and examples."""

import re
from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher

from scarc.learner.candidates.arguments import is_prose
from scarc.learner.candidates.candidate import last_key
from scarc.learner.causes import Cause
from scarc.learner.clues import name_parts
from scarc.learner.evidence import Failure
from scarc.learner.lore import SQL_CHANGES
from scarc.learner.successes import Packed, unpack
from scarc.rules.codec import rule_id
from scarc.rules.evaluator import blocks, evaluate
from scarc.rules.model import (
    ORDER_OPS,
    And,
    Mode,
    Move,
    Not,
    Predicate,
    Rule,
    Subject,
    Truth,
    Variable,
    conjuncts,
    tests_in,
)
from scarc.rules.notation import json_text
from scarc.rules.values import Json
from scarc.syntax.printer import Example
from scarc.traces.secrets import scrub

_LONGEST_NAME = 48
_LONGEST_REASON = 160
_LONGEST_EXAMPLE = 400
_WRAPPED = re.compile(r"""["']message["']: ?"([^"]{12,})"|^Error: \w+\((['"])(.+)\2\)$""")
_SYMBOLS = {"/": "root", "~": "home", ".": "dot", "*": "all", "^```": "markdown"}
_SIMILAR = 0.6


def rule_for(
    tool: str, condition: Predicate, failures: Sequence[Failure], mode: Mode, taken: Container[str]
) -> Rule:
    is_denied = failures[0].complaint.cause is Cause.DENIED
    rule = Rule("", (tool,), condition, (), "L2" if is_denied else "L1", mode, _reason(failures[0]))
    return rule._replace(name=_name(rule, taken), instead=_instead(rule, failures))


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


def _tested(rule: Rule, args: Json, context: Json) -> tuple[Json, Json]:
    """Only what the rule looks at, which keeps ids and private text out of rule files."""
    subjects = [test.subject for test in tests_in(rule.condition)]
    names = {s.root.name for s in subjects if isinstance(s.root, Variable)}
    if any(Move.PATH in subject.steps for subject in subjects):
        names |= {"cwd", "home"}
    routes = [subject.steps for subject in subjects if subject.root is None]
    return _pruned(args, routes), {k: v for k, v in (context or {}).items() if k in names} or None


def _pruned(value: Json, routes: Sequence[tuple[object, ...]]) -> Json:
    if any(not route or not isinstance(route[0], str) for route in routes):
        return value
    if isinstance(value, list):
        return [_pruned(element, routes) for element in value]
    if not isinstance(value, dict):
        return value
    below = {key: [route[1:] for route in routes if route[0] == key] for key in value}
    return {key: _pruned(value[key], rest) for key, rest in below.items() if rest}


def allowed_calls(rule: Rule, nearest: Sequence[Packed]) -> list[tuple[Json, Json]]:
    return [_tested(rule, *scrub(list(unpack(packed)))) for packed in nearest]


def examples_for(
    rule: Rule, failures: Sequence[Failure], nearest: Sequence[Packed]
) -> list[Example]:
    refused = [_tested(rule, one.shown.args, one.shown.context) for one in failures[:20]]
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
            if is_writable and evaluate(rule, tool, args, context) is blocked:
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


def _instead(rule: Rule, failures: Sequence[Failure]) -> str:
    """The most alike of the calls that worked right after one of the failures."""
    best, likeness = "", _SIMILAR
    for failure in failures[:20]:
        before, context = failure.shown.args, failure.shown.context
        for sequel in failure.sequels:
            after = scrub(sequel)
            if not isinstance(after, dict) or blocks(rule, rule.tools[0], sequel, context):
                continue
            shown = json_text(_tested(rule, after, None)[0])
            alike = _likeness(rule, before, after) if len(shown) <= _LONGEST_REASON else 0
            if alike > likeness:
                left_out = ", ".join(_tested(rule, before, None)[0])
                best = f"This worked: {shown}" if shown != "{}" else f"Leave out {left_out}."
                likeness = alike
    return best


def _likeness(rule: Rule, before: dict[str, Json], after: dict[str, Json]) -> float:
    """A second try keeps the other arguments, or most of the words of a script."""
    tested = {test.subject.steps[:1] for test in tests_in(rule.condition)}
    keys = [key for key in before | after if not is_prose(Subject((key,))) or (key,) in tested]
    others = [key for key in keys if (key,) not in tested]
    kept = sum(before.get(key) == after.get(key) for key in others)
    words = [
        re.findall(r"\w+", json_text([a.get(k) for k in keys])[:2000]) for a in (before, after)
    ]
    alike = SequenceMatcher(None, words[0], words[1], autojunk=False).ratio()
    if (
        others
        and kept == len(others)
        and any(" " not in str(before.get(k)) for k in keys if k not in others)
    ):
        return max(alike, 0.7)
    return alike if 2 * kept >= len(others) else 0
