"""RE2's syntax as tokens, and the literals that every match of a pattern holds."""

from __future__ import annotations

import re
from collections.abc import Iterator

Clause = tuple[str, ...]  # at least one of these is in the text

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
_COUNT = "0|[1-9][0-9]{0,3}"
# Compiled on first use, which a hook with a cached index never reaches.
_TOKEN = rf"""(?sx) (?P<text>[^\\*+?{{()|\[.^$]+(?![*+?{{])|[^\\*+?{{()|\[.^$])
    | (?P<quoted>\\Q(?P<letters>.*?)(?:\\E|\Z))
    | (?P<anchor>\\[AzbB]|[$^])
    | \\(?P<escaped>[ -/:-@\[-`{{-~])
    | (?P<set>\[\^?\]?(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^\]])*\]|{_ESCAPE}|\.)
    | (?P<flags>\(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]*))?(?P<scope>[:)]))
    | (?P<open>\((?:\?P?<[^>]*>)?) | (?P<close>\)) | (?P<bar>\|)
    | (?P<repeat>(?:[*+?]|\{{(?P<least>{_COUNT})(?P<comma>,(?P<most>{_COUNT})?)?\}})\??)
    | (?P<brace>\{{)"""
_MOST_GROUPS = 200


def tokens(regex: str) -> Iterator[re.Match[str]]:
    """The tokens of a valid pattern. The kind of each is its `lastgroup`."""
    return re.finditer(_TOKEN, regex)


def letters_of(token: re.Match[str]) -> str | None:
    """The text that a token stands for, if it is literal."""
    return token["text"] or token["escaped"] or token["brace"] or token["letters"]


def required_literals(regex: str) -> list[Clause]:
    """What every match holds, in the pattern's own letter case even under `(?i)`."""
    return [] if regex.count("(") > _MOST_GROUPS else _alternation(tokens(regex))


def rarity(clause: Clause) -> int:
    return min(map(len, clause))


def _alternation(remaining: Iterator[re.Match[str]]) -> list[Clause]:
    """Reads up to the closing parenthesis."""
    branches: list[list[str | list[Clause]]] = [[]]
    for token in remaining:
        kind = token.lastgroup or ""
        text, items = token[kind], branches[-1]
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "open" or (kind == "flags" and token["scope"] == ":"):
            items.append(_alternation(remaining))
        elif kind == "repeat" and items:
            last = items.pop()
            is_optional = text[0] in "*?" or text.startswith("{0")
            if isinstance(last, str):  # only its last character is repeated
                items.append(last[:-1] if is_optional else last)
            items.append([] if is_optional or isinstance(last, str) else last)
        elif letters := letters_of(token):
            before = items.pop() if items and isinstance(items[-1], str) else ""
            items.append(f"{before}{letters}")
        elif kind in ("set", "anchor"):
            items.append([])
        else:  # a repeat after flags, or an empty quote, applies to what came before
            items.append(items.pop() if items else [])
    clauses = [_sequence(items) for items in branches]
    if len(clauses) == 1:
        return clauses[0]
    if not all(clauses):
        return []
    options = tuple(text for branch in clauses for text in max(branch, key=rarity))
    return [options]


def _sequence(items: list[str | list[Clause]]) -> list[Clause]:
    clauses: list[Clause] = []
    for item in items:
        if item:
            clauses += [(item,)] if isinstance(item, str) else item
    return clauses
