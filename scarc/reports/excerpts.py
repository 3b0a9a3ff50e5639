"""Long text, cut to what a reader needs of it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from scarc.gate.literals import folded_literals
from scarc.rules.model import Rule, constants_of, tests_in

_MOST_TERMS = 300
_MOST_HITS = 200  # of each term


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def excerpt(text: str, width: int, rule: Rule | None) -> str:
    """The stretch with most of what the rule looks for. What is rare in the text counts most."""
    if len(text) <= width or rule is None:
        return clipped(text, width)
    lowered = text.lower()  # a pattern that ignores case is many times slower
    found = [
        [hit.start() for hit in islice(term.finditer(lowered), _MOST_HITS)] for term in _terms(rule)
    ]
    hits = sorted((place, term) for term, places in enumerate(found) for place in places)
    inside: Counter[int] = Counter()
    start = last = 0
    best = score = 0
    for place, term in hits:
        while last < len(hits) and hits[last][0] <= place + width // 2:
            entering = hits[last][1]
            score += 0 if inside[entering] else _MOST_HITS // len(found[entering])
            inside[entering] += 1
            last += 1
        if score > best:
            best, start = score, max(min(place - width // 4, len(text) - width + 1), 0)
        inside[term] -= 1
        score -= 0 if inside[term] else _MOST_HITS // len(found[term])
    return clipped(("…" if start else "") + text[start : start + width + 1], width)


@lru_cache(maxsize=64)
def _terms(rule: Rule) -> list[re.Pattern[str]]:
    words = dict.fromkeys(word.lower() for word in _words(rule) if len(word) > 1)
    return [re.compile(re.escape(word)) for word in islice(words, _MOST_TERMS)]


def _words(rule: Rule) -> Iterator[str]:
    for test in tests_in(rule.condition):
        for value in constants_of(test.operand):
            if isinstance(value, str) and test.op == "matches":
                yield from (word for clause in folded_literals(value) for word in clause)
            elif isinstance(value, str):
                yield from re.split(r"[*?]", value) if test.op == "like" else [value]
