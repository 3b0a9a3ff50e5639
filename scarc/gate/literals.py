"""Literals that any match of a pattern must hold, and a search for many literals at once.

Both sides are case-folded, so one search serves `contains`, `like`, `matches` and `(?i)`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

# Compiled on first use, which a hook with a cached index never reaches.
_TOKEN = (
    r"(?s)(?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)"
    r"|(?P<flags>\(\?[imsU-]*\))|(?P<open>\((?:\?[imsU-]*:|\?P?<\w+>)?)|(?P<close>\))|(?P<bar>\|)"
    r"|\\(?P<escaped>[ -/:-@\[-`{-~])"
    r"|(?P<other>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]+"
    r"|\\.|[.^${])|(?P<text>[^\\*+?{()|\[.^$]+(?![*+?{])|.)"
)
# Outside these blocks, RE2 may know case pairs that this Python's Unicode tables do not.
_UNCERTAIN_CASE = "[^\x00-\u017f\u0370-\u052f\u3000-\u9fff]"
_SCANNED_SINGLY = 4
_MOST_DFA_CHARACTERS = 20_000  # a DFA is twice as fast, and takes some 250 bytes for each
_WINDOW = 4096  # most windows of a long text are ASCII, which folds ten times faster

LONGEST_LITERAL = 32

Found = TypeVar("Found")
Clause = tuple[str, ...]  # at least one of these is in the text


def required_literals(regex: str) -> list[Clause]:
    """What a text must hold for a valid RE2 pattern to match it, the rarest first."""
    if "\\Q" in regex or regex.count("(") > 200:
        return []
    clauses = _alternation(re.finditer(_TOKEN, regex))
    if "(?" in regex and not regex.isascii():
        clauses = [clause for clause in clauses if not re.search(_UNCERTAIN_CASE, "".join(clause))]
    folded = {tuple(sorted({text.casefold() for text in clause})) for clause in clauses}
    return sorted(folded, key=lambda clause: (-_rarity(clause), clause))


def _rarity(clause: Clause) -> int:
    return min(map(len, clause))


def _alternation(tokens: Iterator[re.Match[str]]) -> list[Clause]:
    """Reads up to the closing parenthesis."""
    branches: list[list[str | list[Clause]]] = [[]]
    for token in tokens:
        kind = token.lastgroup or ""
        text, items = token[kind], branches[-1]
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


def literal_search(table: dict[str, Found]) -> Callable[[str], Iterable[Found] | None]:
    """Finds the entries whose folded literal a text holds, in time that does not grow with them."""
    literals = list(table)
    find: Callable[[str, bool], list[str]] | None = None
    scanned = 0

    def search(text: str) -> Iterable[Found] | None:
        if find and len(text) <= 16 * _WINDOW and text.isascii():
            found = find(text.casefold(), True)
            return map(table.__getitem__, set(found)) if found else None
        return [table[literal] for literal in search_any(text)]

    def search_any(text: str) -> Iterable[str]:
        nonlocal find, scanned
        if find is None:
            # A hook checks one short call, and would never earn back building the automaton.
            scanned += len(text) + 500
            if scanned < 4000:
                return filter(text.casefold().__contains__, literals)
            find = _automaton(literals)
        found: set[str] = set()
        for at in range(0, len(text), _WINDOW):
            window = text[at : at + _WINDOW + LONGEST_LITERAL].casefold()
            found.update(find(without_surrogates(window), True))
        return found

    def search_few(text: str) -> Iterable[Found] | None:
        text = text.casefold() if len(text) <= _WINDOW else _folded(text)
        for literal in literals:
            if literal in text:
                return [table[literal] for literal in literals if literal in text]
        return None

    return search_few if len(literals) <= _SCANNED_SINGLY else search


def _folded(text: str) -> str:
    return "".join([text[at : at + _WINDOW].casefold() for at in range(0, len(text), _WINDOW)])


def _automaton(literals: list[str]) -> Callable[[str, bool], list[str]]:
    from ahocorasick_rs import AhoCorasick, Implementation

    is_small = sum(map(len, literals)) <= _MOST_DFA_CHARACTERS
    kind = Implementation.DFA if is_small else None
    return AhoCorasick(literals, store_patterns=True, implementation=kind).find_matches_as_strings


def without_surrogates(text: str) -> str:
    """The automaton takes valid Unicode only."""
    return text if text.isascii() else text.encode(errors="replace").decode()
