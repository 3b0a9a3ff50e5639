"""Bash's words: quotes removed, variables left as written, substitutions parsed."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod

from scarc.rules.limits import MAX_DEPTH, LimitExceeded

_PLAIN = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
_QUOTED_PLAIN = re.compile(r'[^"\\$`]+')
_ANSI_STRING = re.compile(r"\$'((?:[^'\\]+|\\.)*+)'", re.DOTALL)
_ANSI_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))",
    re.DOTALL,
)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_BACKTICKS = re.compile(r"`((?:[^`\\]+|\\.)*+)`", re.DOTALL)
_BRACKETED_PLAIN = re.compile(r"""[^'"\\$`(){}\[\]]+""")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}


class BashSyntaxError(Exception):
    pass


class WordReader(ABC):
    """The half of the parser that works inside words."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def substitution(self) -> None:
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
                pieces.append(plain[0])
                self.at = plain.end()
            at = self.at
            char = text[at : at + 1]
            if char == "'":
                pieces.append(self._single_quoted())
            elif char == '"':
                self.at += 1
                pieces.append(self.expanded('"'))
            elif char == "\\":
                escaped = text[at + 1 : at + 2]
                pieces.append("" if escaped == "\n" else escaped or "\\")
                self.at += 1 + len(escaped)
            elif char == "$" and (ansi := _ANSI_STRING.match(text, at)):
                pieces.append(_ANSI_ESCAPE.sub(_ansi_character, ansi[1]).partition("\0")[0])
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
                return "".join(pieces) if at > start else None

    def expanded(self, closer: str) -> str:
        """Text in double quotes or, with no closer, an unquoted here-document."""
        text = self.text
        pieces: list[str] = []
        while True:
            if plain := _QUOTED_PLAIN.match(text, self.at):
                pieces.append(plain[0])
                self.at = plain.end()
            char = text[self.at : self.at + 1]
            if char == closer:
                self.at += 1
                return "".join(pieces)
            if not char:
                raise BashSyntaxError
            if char in "$`":
                pieces.append(self._expansion(quoted=bool(closer)))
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
            if plain := _BRACKETED_PLAIN.match(text, self.at):
                self.at = plain.end()
            char = text[self.at : self.at + 1]
            if not char:
                raise BashSyntaxError
            if char == "'":
                self._single_quoted()
            elif char == "$" and (ansi := _ANSI_STRING.match(text, self.at)):
                self.at = ansi.end()
            elif char in "$`":
                self._expansion(quoted=False)
            else:
                self.at += 2 if char == "\\" else 1
                if char == '"':
                    self.expanded('"')
                unclosed += (char == opener != "{") - (char == _CLOSERS[opener])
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

    def _expansion(self, *, quoted: bool) -> str:
        text, start = self.text, self.at
        if text[start] == "`":
            found = _BACKTICKS.match(text, start)
            if not found:
                raise BashSyntaxError
            self.at = found.end()
            self.backticks(re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1]))
            return found[0]
        self.at += 1
        follower = text[self.at : self.at + 1]
        if follower in ("{", "["):
            self.bracketed()
        elif follower == "$":
            self.at += 1
        elif follower == "(" and not self.arithmetic():
            self.at += 1
            self.substitution()
        return text[start : self.at]


def _ansi_character(escape: re.Match[str]) -> str:
    octal, byte, short, long, control, letter = escape.groups()
    if letter:
        return _ANSI_LETTERS.get(letter, escape[0])
    if control:
        return chr(ord(control) & 0x1F)
    return chr(int(octal, 8) & 0xFF if octal else min(int(byte or short or long, 16), 0x10FFFF))
