"""RE2's syntax as a tree. Which characters a class holds is asked of RE2 itself."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

from scarc.rules import pattern_syntax
from scarc.rules.limits import MAX_DEPTH
from scarc.rules.patterns import escape, re2_options, utf8

Ranges: TypeAlias = tuple[tuple[int, int], ...]

LAST_CHARACTER = 0x10FFFF


class Unmodelled(Exception):
    """The prover knows nothing of such a pattern but that it is equal to itself."""


@dataclass(frozen=True, slots=True)
class Characters:
    ranges: Ranges

    def __contains__(self, char: str) -> bool:
        code = ord(char)
        return any(low <= code <= high for low, high in self.ranges)

    @property
    def only(self) -> str | None:
        is_single = len(self.ranges) == 1 and self.ranges[0][0] == self.ranges[0][1]
        return chr(self.ranges[0][0]) if is_single else None


@dataclass(frozen=True, slots=True)
class Anchor:
    kind: str  # A and z for the text's ends, ^ and $ for a line's, b and B


@dataclass(frozen=True, slots=True)
class Sequence:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    part: Pattern
    least: int
    most: int | None


Pattern: TypeAlias = Characters | Anchor | Sequence | Choice | Repeat

ANY_CHARACTER = Characters(((0, LAST_CHARACTER),))

_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
# The two letters outside ASCII that fold into it, and a stand-in for all the others.
_LONG_S, _KELVIN, _OTHER = 0x17F, 0x212A, 0xE9
_OTHERS = ((0x80, _LONG_S - 1), (_LONG_S + 1, _KELVIN - 1), (_KELVIN + 1, LAST_CHARACTER))


@lru_cache(maxsize=4096)
def parse_pattern(regex: str) -> Pattern | None:
    """None for syntax that is not modelled. RE2 must accept the pattern."""
    try:
        pattern = _group(list(pattern_syntax.tokens(regex))[::-1], frozenset("s"), 0)
    except Unmodelled:
        return None
    # RE2 searches bytes, so it finds an empty `\B` inside a character.
    return None if "B" in anchors_in(pattern) and may_be_empty(pattern) else pattern


def _group(tokens: list[re.Match[str]], flags: frozenset[str], depth: int) -> Pattern:
    if depth > MAX_DEPTH // 2:
        raise Unmodelled
    options: list[list[Pattern]] = [[]]
    while tokens and (token := tokens.pop())[0] != ")":
        text, parts = token[0], options[-1]
        if text == "|":
            options.append([])
        elif token["flags"]:
            changed = flags.union(token["on"]).difference(token["off"] or "")
            if token["scope"] == ":":
                parts.append(_group(tokens, changed, depth + 1))
            else:
                flags = changed
        elif token["open"]:
            parts.append(_group(tokens, flags, depth + 1))
        elif token["repeat"]:
            if not parts:
                raise Unmodelled
            parts.append(Repeat(parts.pop(), *_counts(token)))
        elif token["anchor"]:
            is_line = "m" in flags or len(text) == 2
            parts.append(Anchor(text[-1] if is_line else "A" if text == "^" else "z"))
        elif token["set"]:
            parts.append(_set(text, "i" in flags, "s" in flags))
        else:
            letters = pattern_syntax.letters_of(token) or ""
            parts += [_letter(letter, "i" in flags) for letter in letters]
    sequences = [parts[0] if len(parts) == 1 else Sequence(tuple(parts)) for parts in options]
    return sequences[0] if len(sequences) == 1 else Choice(tuple(sequences))


def _counts(token: re.Match[str]) -> tuple[int, int | None]:
    if token["least"] is None:
        return _REPEATS[token[0][0]]
    most = token["most"] if token["comma"] else token["least"]
    return int(token["least"]), None if most is None else int(most)


@lru_cache(maxsize=4096)
def _letter(letter: str, ignores_case: bool) -> Characters:
    if ignores_case and (letter.isalpha() or not letter.isascii()):
        return _set(escape(letter), ignores_case, True)
    return Characters(((ord(letter), ord(letter)),))


@lru_cache(maxsize=4096)
def _set(text: str, ignores_case: bool, dot_is_any: bool) -> Characters:
    import re2

    if text == r"\C" or "-[:" in text[1:]:
        raise Unmodelled
    if text == ".":
        if dot_is_any:
            return ANY_CHARACTER
        raise Unmodelled  # what `(?-s)` means depends on how RE2 combines it with `dot_nl`
    runs = re2.compile(utf8(f"(?{'i' * ignores_case}:{text})+"), re2_options()).finditer
    is_ascii = text.isascii() and not re.search(r"\\[pPx0-7]", text)
    ranges: list[tuple[int, int]] = []
    for block in (_block(0, 0x80),) if is_ascii else (_block(0, LAST_CHARACTER + 1),):
        for run in runs(block):
            found = run[0].decode("utf-8", "surrogatepass")
            ranges.append((ord(found[0]), ord(found[-1])))
    if is_ascii:
        held = [code for code in (_LONG_S, _KELVIN, _OTHER) if any(runs(utf8(chr(code))))]
        ranges += [one for code in held for one in (_OTHERS if code == _OTHER else [(code, code)])]
    return Characters(tuple(sorted(ranges)))


@cache
def _block(start: int, end: int) -> bytes:
    return utf8("".join(map(chr, range(start, end))))


def parts_of(pattern: Pattern) -> tuple[Pattern, ...]:
    if isinstance(pattern, Sequence | Choice):
        return pattern.parts
    return (pattern.part,) if isinstance(pattern, Repeat) else ()


def anchors_in(pattern: Pattern) -> set[str]:
    if isinstance(pattern, Anchor):
        return {pattern.kind}
    return {kind for part in parts_of(pattern) for kind in anchors_in(part)}


def sets_in(pattern: Pattern) -> set[Characters]:
    if isinstance(pattern, Characters):
        return {pattern}
    return {one for part in parts_of(pattern) for one in sets_in(part)}


def may_be_empty(pattern: Pattern) -> bool:
    """Whether it matches no characters, where its anchors hold."""
    match pattern:
        case Sequence(parts):
            return all(map(may_be_empty, parts))
        case Choice(parts):
            return any(map(may_be_empty, parts))
        case Repeat(part, least):
            return least == 0 or may_be_empty(part)
    return isinstance(pattern, Anchor)
