"""What to do instead: the difference that made the next call work, and nothing else of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.evidence import Failure
from scarc.learner.report import one_line
from scarc.learner.writing.masking import telling, tested_words
from scarc.rules.call import Call
from scarc.rules.model import (
    Not,
    Rule,
    Test,
    conjuncts,
    constants_of,
    run_lists_in,
    subjects_in,
    tests_in,
)
from scarc.rules.notation import predicate_text
from scarc.rules.values import Json, text_of
from scarc.rules.views.shell.arguments import is_script
from scarc.secrets.scrub import scrub

_PLAIN = re.compile(r"-{0,2}\.?[A-Za-z][A-Za-z_.-]{0,30}\d?")
_ALIKE = 0.6
_RESPELLED = 0.8
_RUNS_OF_A_CHOICE = 3  # a value that works in so many runs is one of the tool's, and nobody's own


class Advice(NamedTuple):
    failed: str
    worked: str = ""
    text: str = ""


def advice_for(rule: Rule, failures: Sequence[Failure], sample: Sequence[Call]) -> Advice:
    failed = _what_failed(rule)
    for part in conjuncts(rule.condition):
        if isinstance(part, Not) and (lists := run_lists_in(part)) and _is_presence(part.part):
            return Advice(failed, text=f"Call {' or '.join(lists[0].tools)} first.")
    found = Counter(
        difference
        for failure in failures[:20]
        for retry in failure.retries
        for difference in _differences(rule, failure.call, retry, sample)
    )
    if not found:
        return Advice(failed)
    (old, new), _ = found.most_common(1)[0]
    if old and new:
        return Advice(failed, new, f"`{new}` worked in place of `{old}`.")
    return Advice(failed, new, f"It worked with `{new}`." if new else f"It worked without `{old}`.")


def _is_presence(part: object) -> bool:
    return isinstance(part, Test) and part.op == "exists"


def _what_failed(rule: Rule) -> str:
    """The values that the rule tests, as a command or a name is written, or else its condition."""
    parts = telling(rule.condition)
    tests = [
        part for part in parts if isinstance(part, Test) and part.op in ("==", "like", "under")
    ]
    values = [
        value for test in tests for value in constants_of(test.operand) if isinstance(value, str)
    ]
    if values and len(values) == len(parts):
        return one_line(" ".join(value.removeprefix("**/") for value in values))
    return one_line(predicate_text(rule.condition))


def _differences(
    rule: Rule, call: Call, retry: Json, sample: Sequence[Call]
) -> Iterator[tuple[str, str]]:
    before, after = scrub([call.args, retry])
    if not isinstance(before, dict) or not isinstance(after, dict):
        return
    keys = [key for key in before | after if key not in WORDS["remark_keys"]]
    subjects = [s for test in tests_in(rule.condition) for s in subjects_in(test) if not s.root]
    tested = [key for key in keys if any(subject.steps[:1] == (key,) for subject in subjects)]
    changed = [key for key in keys if before.get(key) != after.get(key)]
    is_same_call = 2 * (len(changed) - 1) <= len(keys) - 1
    words = tested_words(rule)
    for key in tested:
        old, new = before.get(key), after.get(key)
        is_only = is_same_call and not {*changed} & {*tested} - {key}
        if old is None or new is None:
            if is_same_call and old != new:
                yield ("", key) if old is None else (key, "")
        elif isinstance(old, str) and isinstance(new, str):
            is_command = is_script(call.tool, key, old)
            for was, now, is_first in _replaced(old, new, is_command=is_command):
                if not words.issuperset(re.findall(r"[^\W_]+", was.lower())):
                    continue
                if (
                    not now
                    or (is_command and is_same_call and (is_first or now[0] == "-"))
                    or SequenceMatcher(None, was, now).ratio() >= _RESPELLED
                    or (was == old and is_only and _is_a_choice(key, now, sample))
                ):
                    yield was, now


def _replaced(old: str, new: str, *, is_command: bool) -> Iterator[tuple[str, str, bool]]:
    """Single words that were changed or left out, and whether each began its command."""
    first, second = (re.split(r"\s+" if is_command else r"[\s/]+", t[:2000]) for t in (old, new))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    if len(first) > 2 and matcher.ratio() < _ALIKE:
        return
    for change, start, end, other, other_end in matcher.get_opcodes():
        now = second[other] if other < other_end else ""
        is_plain = (
            end > start and _PLAIN.fullmatch(first[start]) and (not now or _PLAIN.fullmatch(now))
        )
        if change != "equal" and is_plain and (now or is_command):
            is_first = start == 0 or first[start - 1] in ("&&", "|", ";")
            if not is_first or first[end:] or len(first) == 1:
                yield first[start], now, is_first


def _is_a_choice(key: str, value: str, sample: Sequence[Call]) -> bool:
    given = [
        (call.run, call.args[key])
        for call in sample
        if isinstance(call.args, dict) and key in call.args
    ]
    runs = {run for run, one in given if text_of(one) == value}
    return len(runs) >= _RUNS_OF_A_CHOICE and 3 * len({repr(one) for _, one in given}) <= len(given)
