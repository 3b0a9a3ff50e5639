"""Bash's words: quotes removed, substitutions parsed, and what may be expanded marked."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from scarc.rules.limits import MAX_DEPTH, LimitExceeded

if TYPE_CHECKING:
    from scarc.rules.views.shell.grammar import Script

# The patterns that few scripts need are compiled when first used, since a hook pays for each.
_PLAIN = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
_QUOTED_PLAIN = re.compile(r'[^"\\$`]+')
_ANSI_STRING = r"(?s)\$'((?:[^'\\]+|\\.)*+)'"
_ANSI_ESCAPE = (
    r"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))"
)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_BACKTICKS = r"(?s)`((?:[^`\\]+|\\.)*+)`"
_BRACKETED_PLAIN = r"""[^'"\\$`(){}\[\]]+"""
_NAME = r"[A-Za-z_][A-Za-z0-9_]*|[0-9$@*]"
_CLOSERS = {"(": ")", "{": "}", "[": "]"}


class BashSyntaxError(Exception):
    pass


class Unquoted(str):
    """A piece of a word in which braces have their meaning."""

    __slots__ = ()


class Expansion(str):
    """A piece of a word that bash replaces, as it is written: `$x`, `${x:-y}` or `$(script)`."""

    is_quoted = False
    script: Script | str | None = None


class Template(str):
    """A word that has expansions or braces, as it is written but for its quotes."""

    pieces: list[str]


def joined(pieces: list[str]) -> str:
    text = "".join(pieces)
    if ("$" in text or "{" in text or "`" in text) and any(
        type(piece) is Expansion or (type(piece) is Unquoted and "{" in piece) for piece in pieces
    ):
        text = Template(text)
        text.pieces = pieces
    return text


def unescaped(text: str) -> str:
    """The text with escapes such as `\\n` read, as in `$'…'` and by `printf`."""
    return re.sub(_ANSI_ESCAPE, _ansi_character, text)


class WordReader(ABC):
    """The half of the parser that works inside words."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def substitution(self) -> Script:
        """Reads the commands of a `$(` or `<(` up to and including its `)`."""

    @abstractmethod
    def backticks(self, script: str) -> None:
        """Takes note of a script that bash parses only when it runs it."""

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitExceeded(f"a shell script is nested past the limit of {MAX_DEPTH} levels")

    def word(self) -> str | None:
        text, start = self.text, self.at
        pieces: list[str] = []
        while True:
            if plain := _PLAIN.match(text, self.at):
                pieces.append(Unquoted(plain[0]))
                self.at = plain.end()
            at = self.at
            char = text[at : at + 1]
            if char == "'":
                pieces.append(self._single_quoted())
            elif char == '"':
                self.at += 1
                pieces += self.expanded('"')
            elif char == "\\":
                escaped = text[at + 1 : at + 2]
                pieces.append("" if escaped == "\n" else escaped or "\\")
                self.at += 1 + len(escaped)
            elif char == "$" and (ansi := self._ansi_string()):
                pieces.append(unescaped(ansi[1]).partition("\0")[0])
                self.at = ansi.end()
            elif text.startswith('$"', at):
                self.at += 1
            elif char in ("$", "`"):
                pieces.append(self._expansion(quoted=False))
            elif text.startswith(("<(", ">("), at):
                self.at += 2
                self.substitution()
                pieces.append(text[at : self.at])
            elif char == "(" and plain and text[at - 1] in "?*+@!":
                self.bracketed()
                pieces.append(text[at : self.at])
            else:
                return joined(pieces) if at > start else None

    def expanded(self, closer: str) -> list[str]:
        """The pieces of text in double quotes or, with no closer, an unquoted here-document."""
        text = self.text
        pieces: list[str] = []
        while True:
            if plain := _QUOTED_PLAIN.match(text, self.at):
                pieces.append(plain[0])
                self.at = plain.end()
            char = text[self.at : self.at + 1]
            if char == closer:
                self.at += 1
                return pieces or [""]
            if not char:
                raise BashSyntaxError
            if char in "$`":
                expansion = self._expansion(quoted=bool(closer))
                expansion.is_quoted = True
                pieces.append(expansion)
                continue
            self.at += 1
            escaped = text[self.at : self.at + 1]
            if char == "\\" and escaped and escaped in "$`\\\n" + closer:
                self.at += 1
                char = escaped.strip("\n")
            pieces.append(char)

    def bracketed(self) -> None:
        """Skips from an opening bracket to its partner, minding quotes and substitutions."""
        self.descend()
        text = self.text
        opener = text[self.at]
        self.at += 1
        unclosed = 1
        while unclosed:
            if plain := re.compile(_BRACKETED_PLAIN).match(text, self.at):
                self.at = plain.end()
            char = text[self.at : self.at + 1]
            if not char:
                raise BashSyntaxError
            if char == "'":
                self._single_quoted()
            elif char == "$" and (ansi := self._ansi_string()):
                self.at = ansi.end()
            elif char in "$`":
                self._expansion(quoted=False)
            else:
                self.at += 2 if char == "\\" else 1
                if char == '"':
                    self.expanded('"')
                elif char == _CLOSERS[opener]:
                    unclosed -= 1
                elif char == opener != "{":
                    unclosed += 1
        self.depth -= 1

    def arithmetic(self) -> bool:
        """Skips `((…))`, unless it turns out to be a subshell within a subshell."""
        start, depth = self.at, self.depth
        if not self.text.startswith("((", start) or start in self._not_arithmetic:
            return False
        self.at += 1
        try:
            self.bracketed()
            if self.text.startswith(")", self.at):
                self.at += 1
                return True
        except BashSyntaxError:
            pass
        self._not_arithmetic.add(start)  # or nested retries would take exponential time
        self.at, self.depth = start, depth
        return False

    def _single_quoted(self) -> str:
        start = self.at + 1
        end = self.text.find("'", start)
        if end < 0:
            raise BashSyntaxError
        self.at = end + 1
        return self.text[start:end]

    def _ansi_string(self) -> re.Match[str] | None:
        if not self.text.startswith("$'", self.at):
            return None
        return re.compile(_ANSI_STRING).match(self.text, self.at)

    def _expansion(self, *, quoted: bool) -> Expansion:
        text, start = self.text, self.at
        script: Script | str | None = None
        self.at += 1
        follower = text[self.at : self.at + 1]
        if text[start] == "`":
            found = re.compile(_BACKTICKS).match(text, start)
            if not found:
                raise BashSyntaxError
            self.at = found.end()
            script = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1])
            self.backticks(script)
        elif follower in ("{", "["):
            self.bracketed()
        elif follower == "(":
            if not self.arithmetic():
                self.at += 1
                script = self.substitution()
        elif follower not in ("@", "*") or not text.startswith("(", self.at + 1):
            name = re.compile(_NAME).match(text, self.at)
            self.at = name.end() if name else self.at
        expansion = Expansion(text[start : self.at])
        expansion.script = script
        return expansion


def _ansi_character(escape: re.Match[str]) -> str:
    octal, byte, short, long, control, letter = escape.groups()
    if letter:
        return _ANSI_LETTERS.get(letter, escape[0])
    if control:
        return chr(ord(control) & 0x1F)
    return chr(int(octal, 8) & 0xFF if octal else min(int(byte or short or long, 16), 0x10FFFF))
