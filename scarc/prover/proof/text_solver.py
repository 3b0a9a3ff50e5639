"""Asks Z3 for a text that matches some patterns and not others.

Z3 never sees a user's characters. Those that no pattern tells apart become one symbol, which keeps
the problem small, reaches past the end of Z3's alphabet, and lets the answer be spelled readably.
"""

from __future__ import annotations

import string
import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from scarc.prover.proof.pattern_tree import (
    ANY_CHARACTER,
    LAST_CHARACTER,
    Anchor,
    Characters,
    Choice,
    Pattern,
    Repeat,
    Sequence,
    Unmodelled,
    anchors_in,
    may_be_empty,
    parse_pattern,
    sets_in,
)

TIMEOUT_MS = 2000
READABLE = "x" + string.ascii_lowercase + "1" + string.digits + " _-./" + string.printable + "é"

_ALL, _NONE, _EMPTY = "re.all", "re.none", '(str.to_re "")'
_PARTS = ("whole", "head", "tail", "stand_in", "moved")
_FIRST_SYMBOL = 0x100
_MOST_UNROLLED = 8
_WORD = Characters(((48, 57), (65, 90), (95, 95), (97, 122)))
_NEWLINE = Characters(((10, 10),))
_OTHER = Characters(((0, 9), (11, 47), (58, 64), (91, 94), (96, 96), (123, LAST_CHARACTER)))
_KINDS = (_WORD, _NEWLINE, _OTHER)
# `str.lower` maps one character to one, but for these: the first becomes two, the second either.
_DOTTED_I, _SIGMA = "\u0130", "\u03a3"

# What must follow, for each thing that may come before: the three kinds, then the text's start.
_Rest = tuple[str, ...]

_contexts = threading.local()


class Wanted(NamedTuple):
    """A part, or its lower case, holds a match of `regex` or holds none.

    The `whole` text is a `head` and a tail, and `moved` is a `stand_in` and the same tail.
    """

    regex: str
    matches: bool = True
    lowered: bool = False
    part: Literal["whole", "head", "stand_in", "moved"] = "whole"


class Solution(NamedTuple):
    """With no text and `is_impossible` false, Z3 could not tell."""

    is_impossible: bool
    text: str | None = None


@lru_cache(maxsize=4096)
def solve(wanted: tuple[Wanted, ...]) -> Solution:
    """A pattern that is not modelled is left out, so a text must be checked before it is used."""
    import z3

    parsed = [(one, tree) for one in wanted if (tree := parse_pattern(one.regex)) is not None]
    script = _Script(parsed)
    if not hasattr(_contexts, "own"):
        _contexts.own = z3.Context()
    solver = z3.SimpleSolver(ctx=_contexts.own)
    solver.set(timeout=TIMEOUT_MS)
    try:
        solver.from_string(script.text)
        result = solver.check()
    except z3.Z3Exception:
        result = z3.unknown
    if result == z3.unknown:
        del _contexts.own  # one that has been interrupted stays slow
    if result != z3.sat:
        return Solution(result == z3.unsat)
    found: Any = solver.model().eval(z3.String("whole", _contexts.own), model_completion=True)
    return Solution(False, script.spelled(found.as_string()))


class _Symbol(NamedTuple):
    """Characters that are alike. Each side is the sets that hold them, one bit for each set."""

    spelling: str
    as_written: int
    lowered: int


@cache
def _changed_by_lower() -> list[str]:
    return [char for char in map(chr, range(0x20000)) if char.lower() != char]


def _symbols(sets: list[Characters], with_lower: bool) -> list[_Symbol]:
    """With `lower`, the last two are the halves of a dotted capital I, and come as a pair."""
    edges = sorted({0}.union(*({lo, hi + 1} for one in sets for lo, hi in one.ranges)))
    edges = [edge for edge in edges if edge <= LAST_CHARACTER]
    bits = [0] * len(edges)
    for number, one in enumerate(sets):
        for low, high in one.ranges:
            for at in range(bisect_right(edges, low) - 1, bisect_right(edges, high)):
                bits[at] |= 1 << number

    def held(char: str) -> int:
        return bits[bisect_right(edges, ord(char)) - 1]

    def spellings() -> Iterator[tuple[str, str]]:
        for char in (*READABLE, *map(chr, edges)):
            if not with_lower:
                yield char, char
                continue
            while char.lower() != char:
                char = chr(ord(char) + 1)
            yield char, char
        if with_lower:
            yield from ((char, char.lower()) for char in _changed_by_lower() if char != _DOTTED_I)
            yield _SIGMA, "\u03c2"

    distinct: dict[tuple[int, int], str] = {}
    for char, lower in spellings():
        distinct.setdefault((held(char), held(lower)), char)
    symbols = [_Symbol(char, *sides) for sides, char in distinct.items()]
    if with_lower:
        symbols += [_Symbol(_DOTTED_I, held(_DOTTED_I), held("i")), _Symbol("", 0, held("\u0307"))]
    return symbols


class _Script:
    """The question in SMT-LIB."""

    def __init__(self, parsed: list[tuple[Wanted, Pattern]]) -> None:
        sets = {one for _, tree in parsed for one in sets_in(tree)}
        ordered = sorted({*sets, *_KINDS, ANY_CHARACTER}, key=lambda one: one.ranges)
        self._bits = {one: 1 << number for number, one in enumerate(ordered)}
        self._with_lower = any(one.lowered for one, _ in parsed)
        self._symbols = _symbols(ordered, self._with_lower)
        self._names: dict[str, str] = {}
        self._classes: dict[tuple[int, bool], str] = {}
        self._lowered = False
        languages = {"whole": [f"(re.* {self._one_of(ANY_CHARACTER)})"]}
        for one, tree in parsed:
            self._lowered = one.lowered
            try:
                search = Sequence((Repeat(ANY_CHARACTER, 0, None), tree))
                term = self._before(search, (_ALL,) * 4)[-1]
            except Unmodelled:
                continue
            languages.setdefault(one.part, []).append(term if one.matches else f"(re.comp {term})")
        # Z3 decides one intersection where it gives up on the same patterns as separate facts.
        facts = [f"(str.in_re {part} {self._both(*terms)})" for part, terms in languages.items()]
        if len(languages) > 1:
            facts += ["(= whole (str.++ head tail))", "(= moved (str.++ stand_in tail))"]
        lines = [f"(declare-const {part} String)" for part in _PARTS]
        lines += [f"(define-fun {name} () RegLan {term})" for term, name in self._names.items()]
        self.text = "\n".join([*lines, *(f"(assert {fact})" for fact in facts)])

    def spelled(self, answer: str) -> str:
        codes = (int(piece.rstrip("}"), 16) for piece in answer.split("\\u{")[1:])
        return "".join(self._symbols[code - _FIRST_SYMBOL].spelling for code in codes)

    def _before(self, pattern: Pattern, rest: _Rest) -> _Rest:
        """The pattern followed by the rest. An anchor is a condition on both its neighbours."""
        if isinstance(pattern, Anchor):
            return tuple(map(self._both, rest, self._allowed_after(pattern.kind)))
        if len(set(rest)) == 1 and not anchors_in(pattern):
            return (self._joined([self._plain(pattern), rest[0]]),) * 4
        if isinstance(pattern, Sequence):
            for part in reversed(pattern.parts):
                rest = self._before(part, rest)
            return rest
        if isinstance(pattern, Choice):
            options = [self._before(part, rest) for part in pattern.parts]
            return tuple(map(self._either, zip(*options, strict=True)))
        if isinstance(pattern, Repeat) and anchors_in(pattern):
            return self._before(_unrolled(pattern), rest)
        some = self._either(
            self._joined([self._ending_in(pattern, kind), after])
            for kind, after in zip(_KINDS, rest, strict=False)
        )
        if len(set(rest[:3])) == 1 and isinstance(pattern, Characters):
            some = self._joined([self._plain(pattern), rest[0]])
        return tuple(self._either([some, one]) if may_be_empty(pattern) else some for one in rest)

    def _ending_in(self, pattern: Pattern, kind: Characters) -> str:
        if isinstance(pattern, Characters):
            return self._one_of(pattern, kind)
        return self._both(self._plain(pattern), self._joined([_ALL, self._one_of(kind)]))

    def _allowed_after(self, anchor: str) -> _Rest:
        word, newline, other = (self._joined([self._one_of(kind), _ALL]) for kind in _KINDS)
        no_word = self._either([_EMPTY, newline, other])
        return {
            "A": (_NONE, _NONE, _NONE, _ALL),
            "^": (_NONE, _ALL, _NONE, _ALL),
            "z": (_EMPTY,) * 4,
            "$": (self._either([_EMPTY, newline]),) * 4,
            "b": (no_word, word, word, word),
            "B": (word, no_word, no_word, no_word),
        }[anchor]

    def _plain(self, pattern: Pattern) -> str:
        match pattern:
            case Characters():
                return self._one_of(pattern)
            case Sequence(parts):
                return self._joined(map(self._plain, parts))
            case Choice(parts):
                return self._either(map(self._plain, parts))
        assert isinstance(pattern, Repeat)
        part, least, most = self._plain(pattern.part), pattern.least, pattern.most
        if most is not None:
            return self._named(f"((_ re.loop {least} {most}) {part})") if most else _EMPTY
        any_more = _ALL if pattern.part == ANY_CHARACTER else f"(re.* {part})"
        return self._joined([self._plain(Repeat(pattern.part, least, least)), any_more])

    def _one_of(self, *sets: Characters) -> str:
        """One character that is in all the sets."""
        key = sum({self._bits[one] for one in sets}), self._lowered
        return self._classes.get(key) or self._classes.setdefault(key, self._class(key[0]))

    def _class(self, bits: int) -> str:
        sides = (one.lowered if self._lowered else one.as_written for one in self._symbols)
        codes = [code for code, side in enumerate(sides, _FIRST_SYMBOL) if side & bits == bits]
        terms = []
        first_half = _FIRST_SYMBOL + len(self._symbols) - 2
        if self._with_lower and not self._lowered and codes[-1:] == [first_half]:
            terms.append(f'(str.to_re "\\u{{{codes.pop():x}}}\\u{{{first_half + 1:x}}}")')
        members = set(codes)
        starts = [code for code in codes if code - 1 not in members]
        ends = [code for code in codes if code + 1 not in members]
        for low, high in zip(starts, ends, strict=True):
            first, last = f'"\\u{{{low:x}}}"', f'"\\u{{{high:x}}}"'
            terms.append(f"(str.to_re {first})" if low == high else f"(re.range {first} {last})")
        return self._either(terms)

    def _joined(self, terms: Iterable[str]) -> str:
        kept = [term for term in terms if term != _EMPTY]
        return _NONE if _NONE in kept else self._applied("re.++", kept, _EMPTY)

    def _either(self, terms: Iterable[str]) -> str:
        kept = [term for term in dict.fromkeys(terms) if term != _NONE]
        return _ALL if _ALL in kept else self._applied("re.union", kept, _NONE)

    def _both(self, *terms: str) -> str:
        kept = [term for term in dict.fromkeys(terms) if term != _ALL]
        return _NONE if _NONE in kept else self._applied("re.inter", kept, _ALL)

    def _applied(self, operator: str, terms: list[str], neutral: str) -> str:
        if len(terms) < 2:
            return terms[0] if terms else neutral
        return self._named(f"({operator} {' '.join(terms)})")

    def _named(self, term: str) -> str:
        return self._names.setdefault(term, f"r{len(self._names)}")


def _unrolled(repeat: Repeat) -> Pattern:
    if repeat.most is None or repeat.most > _MOST_UNROLLED:
        raise Unmodelled
    optional = Choice((Sequence(()), repeat.part))
    return Sequence((repeat.part,) * repeat.least + (optional,) * (repeat.most - repeat.least))
