"""Keeps the values of calls out of rules. Only what a rule tests is written as it was."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.causes import MISTAKES, PHRASES
from scarc.learner.failures.error_text import QUOTED, read_error
from scarc.rules.call import Call
from scarc.rules.evaluator import evaluate
from scarc.rules.model import (
    Move,
    Not,
    Predicate,
    Rule,
    Test,
    Variable,
    conjuncts,
    run_lists_in,
    subjects_in,
)
from scarc.rules.notation import json_text, predicate_text
from scarc.rules.values import Json, text_of
from scarc.secrets.scrub import scrub_call
from scarc.syntax.printer import Example

_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[^\W_](?:[\w@./\\:+'-]*[^\W_])?|[^\W_]")
_MESSAGE = re.compile(
    r"""["'](?:message|msg|detail|error)["']: ?"([^"]{12,})"|^Error: \w+\((['"])(.+)\2\)$"""
)
_ASIDE = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\]|\{.*\})")
_SHELL_PREFIX = re.compile(r"^(?:\S*sh|\(eval\)):(?: -c:)?(?: line )?(?:\d+:)? ?")
_CLAUSE = re.compile(r"(?<=[.;!?,:])\s+|\s+(?=[-–—|] )")
_TECHNICAL = re.compile(r"\w*(?:Error|Exception|Denied|Violation)|E[A-Z]{4,}|HTTP|SQL|[45]\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")
_SYNTAX = WORDS["sql_verbs"] | WORDS["sql_words"] | {"http", "https"}
_LONGEST_EXAMPLE = 400
_HIDDEN = "…"


@lru_cache(maxsize=1)
def _condition_text(rule: Rule) -> str:
    """A list of thousands of values is slow to write out."""
    return predicate_text(rule.condition)


@lru_cache(maxsize=1)
def tested_words(rule: Rule) -> frozenset[str]:
    text = re.sub(r"\\+[a-z]", " ", _condition_text(rule))
    return frozenset(_WORD.findall(f"{text} {' '.join(rule.tools)}".lower()))


def telling(condition: Predicate) -> list[Predicate]:
    """The tests that say what a rule is about, without those that only guard them."""
    parts = conjuncts(condition)

    def is_guard(part: Predicate) -> bool:
        if isinstance(part, Not) and isinstance(part.part, Test):
            return part.part.subject.steps[-1:] == ("via",)
        if not isinstance(part, Test) or part.op != "exists":
            return False
        steps, root = part.subject
        others = (s for other in parts if other is not part for s in subjects_in(other))
        return any(s.root == root and s.steps[: len(steps)] == steps for s in others)

    return [part for part in parts if not is_guard(part)]


def leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    elif value is not None:
        yield value


def masked_error(rule: Rule, call: Call) -> str:
    """The error up to the clause that gives its cause, with only plain words and tested ones.

    A word is plain if it is in lower case or begins a clause, and is in no value of the call.
    """
    call = scrub_call(call)
    complaint = read_error(call)
    text, states_a_limit = complaint.text, MISTAKES.issuperset(complaint.causes)
    if inner := _MESSAGE.search(text):
        text = inner[1] or inner[3]
    tested = tested_words(rule)
    values = " ".join(map(text_of, leaves([call.args, call.context]))).lower()
    private = set(_WORD.findall(values)) - tested - WORDS["plain_words"]
    phrases = [found for one in PHRASES.values() for found in one.finditer(text.lower())]
    known = {word for one in phrases if len(one[0].split()) < 3 for word in _WORD.findall(one[0])}

    def is_tested(part: str) -> bool:
        return tested.issuperset(_WORD.findall(part.lower()))

    def token(found: re.Match[str]) -> str:
        word = found[0]
        lower = word.lower()
        if is_tested(word) or lower in WORDS["plain_words"]:
            return word
        if not private.isdisjoint(_WORD.findall(lower)):
            return _HIDDEN
        if states_a_limit and word.isdigit() and len(word) < 4:
            return word
        is_word = bool(re.fullmatch(r"[^\W\d_]+(?:['-][a-z]+)*", word))
        is_known = is_word and any(lower.startswith(one) for one in known if len(one) > 2)
        follows = found.string[found.end() :]
        is_first = (
            not found.start() and is_word and not re.match(r" [A-Z]|'s| (?:is|has|was) ", follows)
        )
        is_plain = (is_word and word.islower()) or is_known or is_first
        return word if is_plain or _TECHNICAL.fullmatch(word) else _HIDDEN

    text = _SHELL_PREFIX.sub("", text)
    text = _ASIDE.sub(lambda found: found[0] if is_tested(found[0]) else "", text)
    text = QUOTED.sub(lambda found: found[0] if is_tested(found[0]) else _HIDDEN, text)
    clauses = _CLAUSE.split(text)
    telling = [
        at
        for at, clause in enumerate(clauses)
        if any(one.search(clause.lower()) for one in PHRASES.values())
        or not tested.isdisjoint(_WORD.findall(clause.lower()))
    ]
    text = _TOKEN.sub(token, " ".join(clauses[: telling[-1] + 1 if telling else 2]))
    text = re.sub(rf"[/~.$#-]*{_HIDDEN}(?:\W*{_HIDDEN})*", _HIDDEN, text)
    return text.rstrip(",;: ") if _WORD.search(text) else ""


def masked_examples(rule: Rule, refused: Sequence[Call], allowed: Sequence[Call]) -> list[Example]:
    """Made from real calls, and kept only if the rule still says the same of them."""
    shortest = sorted(refused[:20], key=lambda call: len(repr(call.args)))
    found: list[Example] = []
    for calls, is_blocked, most in ((shortest, True, 1), (allowed, False, 2)):
        if is_blocked or not run_lists_in(rule.condition):
            made = filter(None, (_example(rule, call, is_blocked) for call in calls))
            found += list({json_text(one[2:4]): one for one in made}.values())[:most]
    return found


def _example(rule: Rule, call: Call, is_blocked: bool) -> Example | None:
    subjects = list(subjects_in(rule.condition))
    routes = [subject.steps for subject in subjects if subject.root is None]
    condition = _condition_text(rule)
    names = set(re.findall(r"\$(\w+)", condition))
    names |= {s.root.name for s in subjects if isinstance(s.root, Variable)}
    call = scrub_call(call)
    whole = _pruned(call.args, routes)
    context = {key: value for key, value in (call.context or {}).items() if key in names}
    tested = tested_words(rule)
    is_script = any(Move.SHELL in route for route in routes)
    bounds = [float(n) for n in re.findall(r"(?<= )-?\d+(?:\.\d+)?\b", condition)]
    for args in chain(_commands(whole) if is_script and is_blocked else (), [whole]):
        for keeps_length in (False, True):
            masks = _Masks(tested | _SYNTAX, bounds, [args, context], keeps_length)
            example = Example(is_blocked, call.tool, masks(args), masks(context) or None)
            text = json_text([example.args, example.context])
            is_writable = isinstance(example.args, dict) and len(text) <= _LONGEST_EXAMPLE
            if is_writable and evaluate(rule, example.request) is is_blocked:
                return example
    return None


class _Masks:
    """Made-up values that are equal, and in order, where the real ones are."""

    def __init__(
        self, kept: frozenset[str], bounds: list[float], whole: Json, keeps_length: bool
    ) -> None:
        self._kept, self._bounds, self._keeps_length = kept, sorted(bounds), keeps_length
        self._numbers = sorted({one for one in leaves(whole) if type(one) in (int, float)})
        self._dates = sorted({one for one in leaves(whole) if _DATE.fullmatch(str(one))})
        self._words: dict[str, str] = {}

    def __call__(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self(key): self(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self, value))
        if value in self._dates:
            return f"2030-01-{min(28, self._dates.index(value) + 1):02}"
        if isinstance(value, str):
            return _WORD.sub(self._word, value)
        return value if value is None or isinstance(value, bool) else self._number(value)

    def _number(self, value: float) -> float:
        below = [bound for bound in self._bounds if bound <= value]
        if value in below:
            return value
        rank = self._numbers.index(value) + 1 if value in self._numbers else 1
        if self._bounds and not below:
            return int(self._bounds[0]) - 1
        return int(below[-1] if below else 0) + rank

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        is_flag = len(word) < 4 and word.isalpha() and found.string[: found.start()].endswith(" -")
        if word.lower() in self._kept or is_flag:
            return word
        letter = self._words.setdefault(word.lower(), "xyzwvu"[len(self._words) % 6])
        letter = "1" if word.isdigit() else letter.upper() if word[0].isupper() else letter
        return letter * (len(word) if self._keeps_length else 1)


def _commands(args: Json) -> Iterator[Json]:
    """The arguments with a script cut down to one of its commands."""
    for key, value in args.items() if isinstance(args, dict) else ():
        for command in re.split(r"\n|&&|;", value)[:50] if isinstance(value, str) else ():
            yield {**args, key: command.strip()}


def _pruned(value: Json, routes: Sequence[tuple[object, ...]]) -> Json:
    if any(not route or not isinstance(route[0], str) for route in routes):
        return value
    if isinstance(value, list):
        return [_pruned(element, routes) for element in value]
    if not isinstance(value, dict):
        return value
    below = {key: [route[1:] for route in routes if route[0] == key] for key in value}
    return {key: _pruned(value[key], rest) for key, rest in below.items() if rest}
