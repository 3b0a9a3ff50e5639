"""What an error points at: the names, values and limits that it shares with the call."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from scarc.learner.failures.error_text import pieces

_ASCII_RUN = re.compile(r"[\w@./~+-]+", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.,/:-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\d/:-]|\.\d)", re.ASCII)
# 2.500,00 and 10 000
_CONTINENTAL_NUMBER = re.compile(r"(?<![\w.,/:-])(\d{1,3}(?:[. ]\d{3})+)(?:,(\d\d?))?(?!\.?\d)")
_SHORT_OPTION = re.compile(r"option -- '?(\w)\b")
_WRONG_TYPE = re.compile(
    r"(?:expected|be|of type|valid)(?: of type| an?)?:? \W?"
    r"(?:str|string|int|integer|number|float|bool|boolean)\b(?! (?:between|from|greater|less|[<>]))"
)
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:ions?|ing|ers?|ed|es|e|s)$")
_SPEAKER = re.compile(r"(?:^|(?<=: ))(?:\S*/)?([^\s:/]+)(?=: )")
_LISTING = re.compile(
    r"(?i)(?:one of|choose from|(?<!not )\b(?:allowed|valid|supported|permitted|accepted|expected)"
    r"(?: \w+)?(?: are|:)|(?:must|should) be(?= ['\"]))[:\s\[({]*"
    r"([^\])}]+?)(?:[\])};]|\. |\.?$| \[)"
)
_ALLOW_LIST = re.compile(
    r"invalid|unsupported|unknown|unrecogni|\bonly\b|one of|(?:allow|white).?list|outside|external"
    r"|not (?:a |an |in |on )?(?:the )?(?:valid|supported|approved|known|trusted|allowed \w+s\b)"
)
_QUOTED_ENOUGH = 24
_SCANNED = 4000
_FILLER = frozenset(
    "a an the is are was be been to of in on at by for from with and or not no this that it its as "
    "has have do does you your can cannot may must error failed denied permission command".split()
)


def name_parts(name: str) -> list[str]:
    """`maxRetries` and `max_retries` both give `max` and `retries`."""
    return [part.lower() for part in _NAME_PART.findall(name)]


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _without(error: str, value: str) -> str:
    """A long value is often quoted cut short."""
    start = error.find(value[:_QUOTED_ENOUGH])
    if start < 0:
        return error
    same = takewhile(lambda pair: pair[0] == pair[1], zip(value, error[start:], strict=False))
    return error[:start] + " " + error[start + len(list(same)) :]


def _inside_resource_names(words: set[str], values: list[str]) -> set[str]:
    """The arguments that a service has joined, as in `projects/shop/zones` or `refs/heads/main`."""
    joined = [word for word in words if "/" in word and not any(word in one for one in values)]
    whole = {part for word in joined for part in word.split("/")}.intersection(values)
    last = {word.rpartition("/")[2] for word in joined}
    return whole | last.intersection(word for one in values for word in one[:_SCANNED].split())


class Mentions:
    def __init__(self, error: str, values: Sequence[str] = ()) -> None:
        """An error that repeats one of the call's `values` whole singles out no word of it."""
        self.whole = error.lower()
        for value in values:
            if " " in value.strip() and len(value) > 8:
                error = _without(error, value.strip())
        self._original = error
        self.text = error.lower()
        self.speakers = set(_SPEAKER.findall(error))
        self._words = {*pieces(self.text), *(w.rstrip(".") for w in _ASCII_RUN.findall(self.text))}
        self._words |= {word.lstrip("@#$") for word in self._words}
        self._words |= {f"-{letter}" for letter in _SHORT_OPTION.findall(self.text)}
        self._words |= _inside_resource_names(self._words, [value.lower() for value in values])
        self._words -= _FILLER
        self._stems = {_stem(word) for word in self._words if word.isalpha()}

    def names(self, value: str) -> bool:
        value = value.lower()
        if " " in value.strip():
            return value in self.whole
        if len(value) == 1:
            return f"'{value}'" in self.text or f'"{value}"' in self.text
        return value in self._words or (value.isalpha() and _stem(value) in self._stems)

    def names_key(self, key: str) -> bool:
        parts = name_parts(key)
        if any(word.rpartition(".")[2] == key.lower() for word in self._words):
            return True
        return bool(parts) and all(map(self.names, parts))

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    @cached_property
    def numbers(self) -> list[float]:
        plain = [found.replace(",", "") for found in _NUMBER.findall(self.text.replace("..", " "))]
        continental = [
            re.sub(r"\D", "", whole) + "." + fraction
            for whole, fraction in _CONTINENTAL_NUMBER.findall(self.text)
        ]
        return list(map(float, plain + continental))

    @cached_property
    def is_about_a_type(self) -> bool:
        return _WRONG_TYPE.search(self.text) is not None

    @cached_property
    def quoted(self) -> list[str]:
        return re.findall(r"""['"`]([A-Za-z_]\w*)['"`]""", self._original)

    @cached_property
    def pattern(self) -> str:
        """An anchored regular expression that the error quotes."""
        found = re.search(r"\^\S+\$", self._original)
        return found[0] if found else ""

    @cached_property
    def listed(self) -> list[str]:
        """The values that the error offers in place of the one that it refused."""
        found = _LISTING.search(self._original)
        items = re.split(r",\s*(?:or |and )?| or |\s*\|\s*", found[1]) if found else []
        values = [item.strip(" '\"`") for item in items]
        is_list = all(0 < len(value) < 40 and value.count(" ") < 3 for value in values)
        return values if is_list and len(values) > 1 else []

    @cached_property
    def suggests_allow_list(self) -> bool:
        return _ALLOW_LIST.search(self.text) is not None
