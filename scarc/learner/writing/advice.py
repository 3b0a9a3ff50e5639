"""What to do instead: the call that worked when the agent tried the same thing again."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from scarc.learner.candidates.arguments import is_prose
from scarc.learner.candidates.places import ADDRESS
from scarc.learner.failures.evidence import Failure
from scarc.learner.writing.excerpt import tested_part
from scarc.rules.call import Request
from scarc.rules.evaluator import blocks, example_reading
from scarc.rules.model import Move, Rule, Subject, Test, direct_steps, tests_in
from scarc.rules.notation import json_text
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub

_LONGEST = 160
_SIMILAR = 0.6
_NEARLY_THE_SAME = 0.85
_SERIAL_NUMBER = re.compile(r"(?<=[A-Za-z][_-])\d{4,}")


def instead_for(rule: Rule, failures: Sequence[Failure]) -> str:
    best, likeness = "", _SIMILAR
    for failure in failures[:20]:
        before = failure.shown.args
        for retry in failure.retries:
            if blocks(rule, Request(rule.tools[0], retry, failure.shown.context)):
                continue
            after = scrub([retry, before])[0]
            if not isinstance(after, dict) or not isinstance(before, dict):
                continue
            alike = _likeness(rule, before, after)
            if alike > likeness and (advice := _advice(rule, before, after)):
                best, likeness = advice, alike
    return best


def _advice(rule: Rule, before: Json, after: Json) -> str:
    tests = tests_in(rule.condition)
    if any(_target(test, before) != _target(test, after) for test in tests):
        return ""
    refused, worked = (tested_part(rule, args, None)[0] for args in (before, after))
    if not worked:
        return f"Leave out {', '.join(refused)}." if refused else ""
    shown = _SERIAL_NUMBER.sub("…", json_text(worked))  # the next customer has another card
    return f"This worked: {shown}" if len(shown) <= _LONGEST else ""


def _target(test: Test, args: Json) -> list[Json]:
    """The tables, file or recipients. A call to others is no second try, and is harmful advice."""
    steps, reading = direct_steps(test.subject), example_reading(Request("", args))
    if test.subject.root is not None or Move.SHELL in steps:
        return []
    if Move.SQL in steps:
        tables = (*steps[: steps.index(Move.SQL) + 1], "tables")
        return list(reading.scalars(reading.arguments, tables))
    values = list(map(str, reading.scalars(reading.arguments, steps)))
    if Move.PATH in steps:
        return [value.rpartition("/")[2] for value in values]
    return list(filter(ADDRESS.fullmatch, values))


def _likeness(rule: Rule, before: dict[str, Json], after: dict[str, Json]) -> float:
    """A second try keeps the other arguments, or most of the words of a script."""
    tested = {step for test in tests_in(rule.condition) for step in test.subject.steps[:1]}
    keys = [key for key in before | after if key in tested or not is_prose(Subject((key,)))]
    others = [key for key in keys if key not in tested]
    kept = sum(before.get(key) == after.get(key) for key in others)
    if 2 * kept < len(others):
        return 0
    first, second = (
        re.findall(r"\w+", json_text([args.get(key) for key in keys])[:2000])
        for args in (before, after)
    )
    by_words = SequenceMatcher(None, first, second, autojunk=False).ratio()
    by_letters = SequenceMatcher(None, "".join(first)[:80], "".join(second)[:80]).ratio()
    is_one_choice = any(" " not in str(before.get(key)) for key in keys if key in tested)
    least = 0.7 if others and kept == len(others) and is_one_choice else 0
    return max(by_words, by_letters if by_letters > _NEARLY_THE_SAME else 0, least)
