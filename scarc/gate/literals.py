"""Literals that any match of a pattern must hold, and a search for many literals at once.

Both sides are case-folded, so one search serves `contains`, `like`, `matches` and `(?i)`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

_TOKEN = re.compile(
    r"(?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)"
    r"|(?P<flags>\(\?[imsU-]*\))|(?P<open>\((?:\?[imsU-]*:|\?P?<\w+>)?)|(?P<close>\))|(?P<bar>\|)"
    r"|\\(?P<escaped>[ -/:-@\[-`{-~])"
    r"|(?P<other>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]+"
    r"|\\.|[.^${])|(?P<text>[^\\*+?{()|\[.^$]+(?![*+?{])|.)",
    re.DOTALL,
)
# Outside these blocks, RE2 may know case pairs that this Python's Unicode tables do not.
_UNCERTAIN_CASE = re.compile("[^\x00-\u017f\u0370-\u052f\u3000-\u9fff]")
_SCANNED_SINGLY = 4
_WINDOW = 1 << 16

Clause = tuple[str, ...]  # at least one of these is in the text


def required_literals(regex: str) -> list[Clause]:
    """What a text must hold for a valid RE2 pattern to match it, the rarest first."""
    if "\\Q" in regex or regex.count("(") > 200:
        return []
    tokens = [(token.lastgroup or "", token) for token in _TOKEN.finditer(regex)]
    clauses = _alternation(iter([(kind, token[kind]) for kind, token in tokens]))
    if "(?" in regex:
        clauses = [clause for clause in clauses if not _UNCERTAIN_CASE.search("".join(clause))]
    folded = {tuple(sorted({text.casefold() for text in clause})) for clause in clauses}
    return sorted(folded, key=lambda clause: (-_rarity(clause), clause))


def _rarity(clause: Clause) -> int:
    return min(map(len, clause))


def _alternation(tokens: Iterator[tuple[str, str]]) -> list[Clause]:
    """Reads up to the closing parenthesis."""
    branches: list[list[str | list[Clause]]] = [[]]
    for kind, text in tokens:
        items = branches[-1]
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "open":
            items.append(_alternation(tokens))
        elif kind == "repeat" and items:
            last = items.pop()
            is_optional = text[0] in "*?" or text.startswith("{0")
            if isinstance(last, str):  # only its last character is repeated
                items.append(last[:-1] if is_optional else last)
            items.append([] if is_optional or isinstance(last, str) else last)
        elif kind in ("text", "escaped"):
            items.append(items.pop() + text if items and isinstance(items[-1], str) else text)  # type: ignore[operator]
        elif kind == "other":
            items.append([])
        else:  # a repeat after flags applies to what came before them
            items.append(items.pop() if items else [])
    clauses = [_sequence(items) for items in branches]
    if len(clauses) == 1:
        return clauses[0]
    if not all(clauses):
        return []
    options = tuple(text for branch in clauses for text in max(branch, key=_rarity))
    return [options]


def _sequence(items: list[str | list[Clause]]) -> list[Clause]:
    clauses: list[Clause] = []
    for item in items:
        if item:
            clauses += [(item,)] if isinstance(item, str) else item
    return clauses


class LiteralSearch:
    """Finds which of many folded literals a text holds, in time that does not grow with them."""

    __slots__ = ("_automaton", "_overlap", "_scanned", "_singles")

    def __init__(self, literals: Iterable[str]) -> None:
        self._singles = list(literals)
        self._automaton: Callable[..., list[str]] | None = None
        self._overlap = 0
        self._scanned = 0

    def found_in(self, text: str) -> Iterable[str]:
        text = text.casefold()
        automaton = self._automaton
        if automaton is None:
            singles = self._singles
            # A hook checks one short call, and would never earn back building the automaton.
            if len(singles) <= _SCANNED_SINGLY or not self._has_earned_automaton(text):
                return [literal for literal in singles if literal in text]
            automaton = self._build()
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # Rust's strings have no lone surrogates
        if len(text) <= _WINDOW:
            found = automaton(text, True)
            return set(found) if len(found) > 1 else found
        windows = range(0, len(text), _WINDOW)
        return set().union(
            *(automaton(text[at : at + _WINDOW + self._overlap], True) for at in windows)
        )

    def _has_earned_automaton(self, text: str) -> bool:
        self._scanned += len(text) + 500
        return self._scanned > 4000

    def _build(self) -> Callable[..., list[str]]:
        from ahocorasick_rs import AhoCorasick

        self._overlap = max(map(len, self._singles))
        self._automaton = AhoCorasick(self._singles, store_patterns=True).find_matches_as_strings
        return self._automaton
