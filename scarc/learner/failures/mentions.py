"""The names, numbers, lists and patterns that an error mentions."""

import re
from collections.abc import Iterator
from functools import cached_property

from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.failures.causes import STATUS, Cause, causes_in
from scarc.learner.failures.error_text import QUOTED, pieces
from scarc.rules.values import Json, text_of

_NUMBER = re.compile(r"(?<![\w./-])(?<!\w:)-?\d+(?:,\d{3})*(?:\.\d+)?(?![\d/-]|\.\d)")
_ITEM = r"""(?:\\?['"`][^'"`\\]{1,40}\\?['"`]|[\w./:+-]*\w)"""
_LIST = re.compile(rf"({_ITEM}(?:(?:,? or |,? and |, ?| ?\| ?){_ITEM})+)")
_OFFER = re.compile(
    r"(?i)(?:one of|(?:should|must) be|expected|allowed|valid|supported|available|choose from)"
    r"(?: \w+s)?(?: are)?\W*$"
)
_DESCRIPTION = re.compile(r"(?i)valid\W*$")
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmg])i?b\b")
_LENGTH = re.compile(r"too long|\blength\b|\bcharacters\b")
_TYPE = re.compile(
    r"(?:be|type|expected)\W+(?:(?:an?|of|valid) )*"
    r"(?:str(?:ing)?|int(?:eger)?|number|bool(?:ean)?)\b"
    r"(?! (?:to|of|with|between|from|in|greater|less)\b|.*received (?:undefined|null))"
)
_COUNT = re.compile(r"too many|number of|\d (?:item|element|entr)")
_OPENED = re.compile(r"""(?<!\w)['"`‘](?=(\w+|[^\w\s]))""")
_ABOVE = re.compile(
    r"exceed|most\b|max|(?:less|more|fewer|\w+er) than|limit|above|over\b|too |\bcap|between|<"
    r"|up to|only|range|beyond|[^\x00-\x7f]"
)
_BELOW = re.compile(r"least|\bmin|(?:less|more|fewer|\w+er) than|below|under\b|between|>|range")
_PATTERN = re.compile(r"""\^\S+\$|(?<=['"/])\^[^\s'"]+?(?=['"]|/[a-z]*(?:\s|$))""")
# Numbers that say where an error is, or which one it is.
_LOCATION = re.compile(
    r"\b(?:row|line|column|position|errno|error)\W{1,3}\d+"
    r"|(?<=\w)\[\d+\]|\(\d+,(?= ['\"])"
)
_NO_CHOICES = re.compile(r"(?i)\b(?:received|got|found)\b")
_BRACKETED = re.compile(r"(?<=.)\{[^{}]*\}|\([^()]*\)")
_LISTED = re.compile(r"\[[^\[\]]*\]")
_OWN_KEY = re.compile(r'"\w+":')  # of an error in JSON. Only a whole one can name an argument.
_PROTOCOL = re.compile(r"\bHTTP\S*(?=(?: Error)? \d{3})")  # of a status line
_SPEAKER = re.compile(r"(?:\S*/)?([\w.+-]+): ")


def _without_the_call(detail: str, arguments: Json) -> str:
    """An error that repeats several arguments, or a whole list, points at none of their values."""
    fields = list(_fields(arguments))
    values = [text for one in fields if type(one) is not list and (text := text_of(one))[2:]]
    lists = [one[:3] for one in fields if type(one) is list and one[1:] and type(one[0]) is str]

    def kept(found: re.Match[str]) -> str:
        is_echo = sum(1 for value in values if value in found[0]) > max(1, len(values) // 2)
        return "" if is_echo else found[0]

    def kept_list(found: re.Match[str]) -> str:
        is_echo = any(all(str(one) in found[0] for one in given) for given in lists)
        return "" if is_echo else found[0]

    return _LISTED.sub(kept_list, _BRACKETED.sub(kept, detail))


def _fields(value: Json) -> Iterator[Json]:
    for inner in value.values() if isinstance(value, dict) else ():
        if isinstance(inner, str | int | float | list):
            yield inner
        yield from _fields(inner)


def _singular_parts(text: str) -> str:
    parts = (one.removesuffix("s") for one in name_parts(text) if one not in WORDS["plain_words"])
    return f" {' '.join(parts)} "


def _is_offer(before: str, listed: str) -> bool:
    """Bare words after "a valid" describe a value, and are not themselves values."""
    offer = _OFFER.search(before)
    return bool(offer and (listed[0] in "\\'\"`" or not _DESCRIPTION.match(offer[0])))


class Mentions:
    def __init__(self, detail: str, arguments: Json) -> None:
        detail = _without_the_call(detail, arguments)
        self.text = detail.lower()
        speaker = _SPEAKER.match(self.text)
        self.speaker = speaker[1] if speaker else ""
        self._detail, self._arguments = detail, arguments
        self.pieces = pieces(_PROTOCOL.sub("", detail[speaker.end() :] if speaker else detail))
        self.quoted = [found[1:-1] for found in QUOTED.findall(detail)]
        words = {part for one in self.pieces for part in (one, *re.split(r"[|:]|/\d$", one))}
        words = {word.lower() for word in words} - WORDS["plain_words"]
        self._names = words | {word.removesuffix("s") for word in words if len(word) > 3}
        self._names |= {one.lower() for one in self.quoted}
        self._parts = _singular_parts(_OWN_KEY.sub("", detail))

    def names(self, value: str) -> bool:
        if value.startswith("-"):
            bare = value.lstrip("-")
            is_option = bool(bare[2:]) and bare in self.pieces and "option" in self.text
            return value in self.pieces or bare in self.quoted or is_option
        value = value.lower()
        is_phrase = len(value) > 4 and not value.isalnum()
        return value in self._names or (
            is_phrase and bool(re.search(rf"(?<![\w/.@-]){re.escape(value)}(?![\w/-])", self.text))
        )

    def names_part(self, part: str, whole: str) -> bool:
        """Errors repeat what they were given, whatever is wrong with it. That names no part."""
        echoes = self.text.count(whole.lower()) * whole.lower().count(part.lower())
        is_apart = part == whole or self.text.count(part.lower()) > echoes
        return is_apart and (self.names(part) or self.names(part + "/"))

    def repeats(self, value: str) -> bool:
        return len(value) > 2 and (self.names(value) or (len(value) > 7 and value in self._detail))

    @cached_property
    def pointed_at(self) -> set[str]:
        """The tokens at which a parser says that it stopped: the first of each quotation."""
        is_parser = Cause.SYNTAX in causes_in(self.text)
        found = _OPENED.findall(self.text) if is_parser else []
        return {"0" if one.isdigit() else one for one in found}

    @cached_property
    def lone_marks(self) -> set[str]:
        return set(re.findall(r"(?<!\S)[^\w\s:]+(?=:?(?:\s|$))", self.text))

    def limits(self, sign: int) -> bool:
        """Whether it speaks of a highest value (1) or a lowest (-1)."""
        return bool((_ABOVE if sign > 0 else _BELOW).search(self.text))

    @cached_property
    def is_about_length(self) -> bool:
        return bool(_LENGTH.search(self.text))

    @cached_property
    def is_about_a_count(self) -> bool:
        return self.is_about_length or bool(_COUNT.search(self.text))

    @cached_property
    def is_about_size(self) -> bool:
        is_limit = self.limits(1) or self.limits(-1) or "constraint" in self.text
        return is_limit or self.is_about_a_count or bool(self.numbers)

    @cached_property
    def is_about_type(self) -> bool:
        return bool(_TYPE.search(self.text))

    def names_key(self, key: str) -> bool:
        parts = _singular_parts(key)
        is_heading = key in WORDS["operation_keys"]  # as in "when calling the Scan operation"
        is_told = bool(parts.strip()) and parts in self._parts
        return key in self.quoted or (is_told and not is_heading)

    def spells(self, key: str) -> bool:
        """Whether it has the key as a name, and not merely as words that a sentence may have."""
        is_name = not key.isalpha() or not key[1:].islower()
        written = rf"(?<=[\w\]][./]){re.escape(key)}\b" + is_name * rf"|(?<!\w){re.escape(key)}\b"
        return key in self.quoted or bool(re.search(written, self._detail))

    @cached_property
    def numbers(self) -> list[float]:
        """All but an HTTP status, a position, an error's code, or a part of a long argument."""
        status = re.search(rf"{STATUS}([45]\d\d)", self.text)
        given = " ".join(one for one in _fields(self._arguments) if type(one) is str).lower()
        own = (word for word in self.text.split() if not word[24:] or word[4:24] not in given)
        found = _NUMBER.findall(_LOCATION.sub(" ", " ".join(own)))
        found = [one for one in found if not status or one != status[1]]
        return [float(one.replace(",", "")) for one in found if len(one) < 20]

    @cached_property
    def lengths(self) -> list[float]:
        """Its numbers as lengths, with sizes such as 2 KB in bytes."""
        sizes = {float(n): 1024 ** (1 + "kmg".index(unit)) for n, unit in _SIZE.findall(self.text)}
        plain = [n for n in self.numbers if n.is_integer() and n not in sizes]
        return plain + [float(int(n * scale)) for n, scale in sizes.items()]

    def lists(self) -> list[tuple[list[str], bool]]:
        """The values that it lists, and whether it offers them as the right ones."""
        return [
            (
                [
                    one.strip("\\'\"`")
                    for one in re.findall(_ITEM, found[0])
                    if one not in ("or", "and")
                ],
                _is_offer(self._detail[: found.start()], found[0]),
            )
            for found in _LIST.finditer(self._detail)
            if not _NO_CHOICES.search(found[0])
        ]

    def patterns(self) -> list[str]:
        found = (re.split(r"""(?<=\$)['"]""", one)[0] for one in _PATTERN.findall(self._detail))
        return [one.replace("\\\\", "\\") for one in found]
