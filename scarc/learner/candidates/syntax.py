"""Tests on how a script or a statement is written: its tokens, outside quotes."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from scarc.learner.candidates import text
from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.candidates.values import holding
from scarc.learner.failures.causes import Cause
from scarc.learner.weights import once
from scarc.rules.model import Test
from scarc.rules.patterns import escape

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+|[^\w\s'"]+""")
_OUTSIDE_QUOTES = r"""^([^'"]|'[^']*'|"[^"]*")*"""
_NUMBER, _STRING = "0", "'"  # each stands for any
KEYWORDS = WORDS["sql_verbs"] | WORDS["sql_words"]
NAMED_FITS = (Cause.SYNTAX, Cause.UNSUPPORTED, Cause.NO_PROGRAM, Cause.UNEXPLAINED)
_SPECIAL = "(?&*[!"


def _tokens(code: str) -> list[str]:
    found = _TOKEN.findall(code[: text.READ_OF_A_TEXT].lower())
    return [_NUMBER if one.isdigit() else _STRING if one[0] in "'\"" else one for one in found]


def _marks(code: str) -> Iterator[str]:
    """Each mark, and those that stand together."""
    for run in _tokens(code):
        if not re.match(r"[\w']", run):
            yield from (*run, *map("".join, pairwise(run)), run[:3])


def _phrases(code: str) -> Iterator[str]:
    """Each two tokens in a row, and then each three."""
    tokens = _tokens(code)
    yield from map(" ".join, pairwise(tokens))
    yield from (f"{a} {b} {c[0]}" for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False))


def marks(pool: Pool, place: Place, code: str) -> None:
    pointed = pool.mentions.pointed_at
    for key in list(dict.fromkeys(_marks(code)))[: text.MOST_WORDS]:
        is_named = any(mark in pointed for mark in key) or key in pool.mentions.lone_marks
        is_usual = key in WORDS["everyday_marks"] or (key[2:] and len({*key}) > 1)
        if not is_usual and (is_named or (key[1:] and not pointed)):
            _add(pool, place, key, _OUTSIDE_QUOTES + escape(key), is_named=is_named)


def phrases(pool: Pool, place: Place, statement: str, names: Container[str]) -> None:
    """A word of SQL that many statements have, with the tokens beside it that are no `names`."""
    mentions = pool.mentions
    pointed = mentions.pointed_at | {one.lower() for one in mentions.pieces if one.isupper()}

    def is_wanted(first: str, second: str, third: str = "") -> bool:
        if second in (_NUMBER, _STRING):
            is_whole = not third or not re.match(r"[\w';]", third)
            is_keyword = first.isalpha() and first not in names
            return is_whole and is_keyword and bool(pointed & {first, second})
        ends = second in pointed & KEYWORDS and (first in KEYWORDS or first == ",")
        is_new = second.isalpha() and second not in names and second not in KEYWORDS
        return not third and (ends or (first in pointed & KEYWORDS and is_new))

    found = [key for key in dict.fromkeys(_phrases(statement)) if is_wanted(*key.split())]
    for key in found[: text.MOST_WORDS]:
        spelled = {_NUMBER: r"\d+"}
        parts = (spelled.get(w, rf"\b{w}\b" if w.isalpha() else escape(w)) for w in key.split())
        regex = r"\s*".join(parts).replace(r"\b\s*\b", r"\s+")
        _add(pool, place, key, f"(?i){_OUTSIDE_QUOTES}{regex}", is_named=True)


def _add(pool: Pool, place: Place, key: str, regex: str, *, is_named: bool) -> None:
    keys = _phrases if re.search(r"\w", key) else _marks
    pool.add(
        place,
        Test(place.subject, "matches", regex),
        lambda table: holding(table, place, [key], keys),
        once("test.token"),
        named="value" if is_named else "",
        about="syntax",
        fits=NAMED_FITS if is_named else [Cause.SYNTAX],
        is_about_absence=True,
    )


def slips(pool: Pool, place: Place, script: str) -> None:
    """Characters that the shell takes for its own, in an address or a path with no quotes."""
    for mark in _SPECIAL:
        for start in ("https?://", r"""[^\s'"$]*/"""):
            regex = rf"""(^|\s){start}[^\s'"$\\]*{escape(mark)}"""
            text.pattern(pool, place, script, regex, "slip")
