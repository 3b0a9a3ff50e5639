"""What an error's wording suggests, by the phrases of `phrases.toml`."""

import re
import tomllib
from enum import Enum
from functools import lru_cache
from pathlib import Path


class Cause(Enum):
    """Its name in lower case is its key in the phrases and the weights."""

    DENIED = "denied"
    REFUSED = "refused"
    PERSON = "a person said no"
    RESTRICTED = "ruled out"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"
    LIMIT = "over a limit"
    SYNTAX = "syntax"
    NO_PROGRAM = "missing program"
    UNEXPLAINED = "unexplained"
    SILENT = "silent"
    MISSING = "not found"
    STATE = "state"
    PERHAPS_STATE = "perhaps state"
    TRANSIENT = "transient"
    PERHAPS_TRANSIENT = "perhaps transient"
    RED = "red test or build"
    CHECK = "failed check"
    ELSEWHERE = "about another file"
    CANCELLED = "cancelled"

    @property
    def feature(self) -> str:
        return f"says.{self.name.lower()}"


POLICIES = frozenset({Cause.DENIED, Cause.REFUSED, Cause.PERSON, Cause.RESTRICTED})
MISTAKES = frozenset(
    {Cause.UNSUPPORTED, Cause.INVALID, Cause.LIMIT, Cause.SYNTAX, Cause.NO_PROGRAM}
)
BY_VALUE = frozenset({Cause.INVALID, Cause.LIMIT})  # errors about what an argument holds
STATES = frozenset({Cause.STATE, Cause.PERHAPS_STATE, Cause.MISSING})

STATUS = r"(?:^\W*|(?:http|status|code|error|returned|response)[\w/.]*\W{1,4})(?=\d{3}(?![.,]?\d))"
_NOT = r"(?:\bnot|n't|\bnever|\bno longer)"
_FILE = Path(__file__).with_name("phrases.toml")
PHRASES = {
    Cause[name.upper()]: re.compile(
        "|".join(patterns).replace("STATUS", STATUS).replace("NOT", _NOT), re.MULTILINE
    )
    for name, patterns in tomllib.loads(_FILE.read_text(encoding="utf-8")).items()
}


@lru_cache(maxsize=4096)
def causes_in(text: str) -> dict[Cause, int]:
    """Each cause that a text in lower case suggests, and the first line that does."""
    found = {}
    for cause, phrases in PHRASES.items():
        if first := phrases.search(text):
            found[cause] = text.count("\n", 0, first.end() - 1)
            text = phrases.sub(lambda taken: re.sub(r".", "~", taken[0]), text)
    return found
