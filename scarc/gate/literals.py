"""Literals that any match of a pattern must hold, and a search for many literals at once.

Both sides are case-folded, so one search serves `contains`, `like`, `matches` and `(?i)`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from scarc.rules.pattern_syntax import Clause, rarity, required_literals

# Outside these blocks, RE2 may know case pairs that this Python's Unicode tables do not.
_UNCERTAIN_CASE = "[^\x00-\u017f\u0370-\u052f\u3000-\u9fff]"
_SCANNED_SINGLY = 4
_MOST_DFA_CHARACTERS = 20_000  # a DFA is twice as fast, and takes some 250 bytes for each
_WINDOW = 4096  # most windows of a long text are ASCII, which folds ten times faster

LONGEST_LITERAL = 32

Found = TypeVar("Found")


def folded_literals(regex: str) -> list[Clause]:
    """What a case-folded text must hold for a valid RE2 pattern to match it, the rarest first."""
    clauses = required_literals(regex)
    if "(?" in regex and not regex.isascii():
        clauses = [clause for clause in clauses if not re.search(_UNCERTAIN_CASE, "".join(clause))]
    folded = {tuple(sorted({text.casefold() for text in clause})) for clause in clauses}
    return sorted(folded, key=lambda clause: (-rarity(clause), clause))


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
