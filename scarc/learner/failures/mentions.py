"""The names, numbers, lists and patterns that an error mentions."""

import re

from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.failures.causes import STATUS
from scarc.learner.failures.error_text import QUOTED, pieces

_NUMBER = re.compile(r"(?<![\w./-])(?<!\w:)-?\d+(?:,\d{3})*(?:\.\d+)?(?![\d/-]|\.\d)")
_ITEM = r"""(?:\\?['"`][^'"`\\]{1,40}\\?['"`]|[\w./:+-]*\w)"""
_LIST = re.compile(
    r"(?i)(?:one of|(?:should|must) be|expected|allowed|valid|supported|available|choose from)"
    rf"(?: \w+s)?(?: are)?\W*?({_ITEM}(?:(?:,? or |,? and |, ?| ?\| ?){_ITEM})+)"
)
_ABOVE = re.compile(
    r"exceed|most\b|max|(?:less|more|fewer|\w+er) than|limit|above|over\b|too |\bcap|between|<"
    r"|up to|only|range|beyond|[^\x00-\x7f]"
)
_BELOW = re.compile(r"least|\bmin|(?:less|more|fewer|\w+er) than|below|under\b|between|>|range")
_PATTERN = re.compile(r"\^\S+\$")
_SPEAKER = re.compile(r"(?:\S*/)?([\w.+-]+): ")


class Mentions:
    def __init__(self, detail: str) -> None:
        self.text = detail.lower()
        speaker = _SPEAKER.match(self.text)
        self.speaker = speaker[1] if speaker else ""
        self._detail = detail
        self.pieces = pieces(detail[speaker.end() :] if speaker else detail)
        self.quoted = [found[1:-1] for found in QUOTED.findall(detail)]
        words = {part for one in self.pieces for part in (one, *re.split(r"[|:]", one))}
        words = {word.lower() for word in words} - WORDS["plain_words"]
        self._names = words | {word.removesuffix("s") for word in words if len(word) > 3}
        self._names |= {one.lower() for one in self.quoted}
        self._parts = {part.removesuffix("s") for part in name_parts(detail)}

    def names(self, value: str) -> bool:
        if value.startswith("-"):
            bare = value.lstrip("-")
            return value in self.pieces or bare in self.quoted
        value = value.lower()
        is_phrase = len(value) > 4 and not value.isalnum()
        return value in self._names or (
            is_phrase and bool(re.search(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", self.text))
        )

    def repeats(self, value: str) -> bool:
        return len(value) > 2 and (self.names(value) or (len(value) > 7 and value in self._detail))

    def pointed_at(self, text: str) -> set[str]:
        """A parser stops at a word that it quotes, or at the one after a word that it misread."""
        marks = (rf"(\w+)\s*(?<!\w){re.escape(one)}(?!\w)" for one in self.quoted[:2] if one)
        before = [found[1] for mark in marks if (found := re.search(mark, text[:4000]))]
        return {word.lower() for word in before + self.quoted} if "syntax" in self.text else set()

    def bounds(self, sign: int) -> list[float]:
        """Its numbers, if it speaks of a highest value (1) or a lowest (-1)."""
        return self.numbers() if (_ABOVE if sign > 0 else _BELOW).search(self.text) else []

    def names_key(self, key: str) -> bool:
        parts = {part.removesuffix("s") for part in name_parts(key)} - WORDS["plain_words"]
        return key in self.quoted or (bool(parts) and parts <= self._parts)

    def numbers(self) -> list[float]:
        """All but an HTTP status."""
        status = re.search(rf"{STATUS}([45]\d\d)", self.text)
        found = [one for one in _NUMBER.findall(self.text) if not status or one != status[1]]
        return [float(one.replace(",", "")) for one in found if len(one) < 20]

    def lists(self) -> list[list[str]]:
        """Values that it offers as the right ones."""
        return [
            [item.strip("\\'\"`") for item in re.findall(_ITEM, found) if item not in ("or", "and")]
            for found in _LIST.findall(self._detail)
        ]

    def patterns(self) -> list[str]:
        found = (re.split(r"""(?<=\$)['"]""", one)[0] for one in _PATTERN.findall(self._detail))
        return [one.replace("\\\\", "\\") for one in found]
