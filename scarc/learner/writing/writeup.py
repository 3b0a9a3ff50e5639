"""Turns a condition into a rule that a person can review: a name, a reason and examples."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from scarc.learner.candidates.knowledge import name_parts
from scarc.learner.failures.causes import POLICIES, Cause
from scarc.learner.failures.evidence import Failure
from scarc.learner.report import Group, group_of, one_line
from scarc.learner.search.covering import Lesson
from scarc.learner.writing.advice import advice_for
from scarc.learner.writing.masking import masked_error, masked_examples, telling
from scarc.rules.call import Call
from scarc.rules.codec import rule_id
from scarc.rules.model import (
    ORDER_OPS,
    Move,
    Not,
    Past,
    Predicate,
    Rule,
    Subject,
    Truth,
    is_list,
    tests_in,
)
from scarc.syntax.printer import print_rule

_LONGEST_NAME = 48
_SYMBOLS = {"/": "root", "~": "home", ".": "dot", "*": "all", "```": "markdown", "/.": "hidden"}


def written(
    lesson: Lesson,
    failures: Sequence[Failure],
    sample: Sequence[Call],
    successes: int,
    taken: Container[str],
) -> Group:
    """`failures` is all that the rule matches, and the lesson's own are those that taught it."""
    first, fit = lesson.failures[0], lesson.fit
    is_policy = first.complaint.cause in POLICIES and lesson.mode != "warn"
    rule = Rule("", (first.call.tool,), fit.condition, (), "L2" if is_policy else "L1", lesson.mode)
    advice = advice_for(rule, lesson.failures, sample)
    rule = rule._replace(name=_name(rule, taken), reason=_reason(rule, first), instead=advice.text)
    group = replace(group_of(failures), cause=first.complaint.cause, error=group_of([first]).error)
    examples = masked_examples(rule, [one.call for one in lesson.failures], fit.nearest)
    return replace(
        group,
        rule=rule,
        source=print_rule(rule, examples, f"Learned from {group.support}."),
        examples=examples,
        still_allowed=[one.args for one in examples if not one.blocked],
        confidence=fit.posterior.confidence,
        successes=successes,
        failed=advice.failed,
        worked=advice.worked,
    )


def _reason(rule: Rule, failure: Failure) -> str:
    cause = failure.complaint.cause
    if cause is Cause.PERSON:
        return "A person has refused such calls again and again."
    text = masked_error(rule, failure.call)
    if cause in POLICIES:
        return one_line(text) or "A call like this was refused."
    return one_line(f"Such calls have failed: {text}" if text else "Such calls have failed.")


def _key_of(subject: Subject) -> list[str]:
    keys = [step for step in subject.steps if isinstance(step, str)]
    if isinstance(subject.root, Past) and not keys:
        keys = [f"{subject.root.name} {subject.root.tools[0]}"]
    return name_parts(keys[-1] if keys else getattr(subject.root, "name", "total"))


def _name(rule: Rule, taken: Container[str]) -> str:
    """It depends on the condition alone, unless another rule has it."""
    words = [word for part in telling(rule.condition) for word in _words(part)]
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
    test = next(tests_in(part), None)
    if test is None:
        return []
    key = _key_of(test.subject)
    if isinstance(part, Not):
        return ["without" if test.op == "exists" else "other", *key]
    if isinstance(test.operand, Subject):
        relation = {"==": "same_as", "!=": "not", ">": "over"}.get(test.op, "under")
        return [*key, relation, *_key_of(test.operand)]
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
    values = test.operand if is_list(test.operand) else (test.operand,)
    if key == ["flags"]:  # spellings of one flag
        values = (max(map(str, values), key=len),)
    if len(values) > 3 and all(str(one).isupper() for one in values):
        return ["changes"]
    text = " ".join(map(str, values[:3]))
    if text in _SYMBOLS:
        return [_SYMBOLS[text]]
    if test.op == "matches":
        text = (
            "unquoted url"
            if "https?" in text
            else re.sub(r"\\[a-z]|\(\?i\)|\[.*?]|{.*?}", " ", text)
        )
    return re.findall(r"[a-z0-9]+", text.lower())
