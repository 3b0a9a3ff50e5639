"""Tokens, each chosen among those that the parser can take next.

Lark's own contextual lexer does the same at twice the cost, and cannot take JSON as one token.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from lark.lexer import TerminalDef

from scarc.rules.limits import MAX_DEPTH
from scarc.syntax import tree
from scarc.syntax.problem import Problem, Stop

_IN_TREE = (
    "import let Tool Constraint alias when block allow risk mode reason instead expect".split()
)
_DROPPED = (
    "and or except with after".split()
)  # lark leaves out terminals whose names begin with `_`
KEYWORDS = {word.upper(): word for word in _IN_TREE} | {f"_{w.upper()}": w for w in _DROPPED}
WORD_OPERATORS = ("contains", "matches", "like", "under", "in", "exists")

# Text in which a bracket or a keyword is none. The one group is a comment. A string that is not
# closed runs to the end of its line.
QUOTED_OR_COMMENT = re.compile(r'\br"[^"\n]*"|"(?:[^"\\\n]|\\.)*+"?|`[^`\n]*`|(//[^\n]*)')

_BRACE = re.compile(QUOTED_OR_COMMENT.pattern + "|[][{}]")
_DEPTHS = {"{": 1, "[": 1, "}": -1, "]": -1}
_GAP = r"\s*+(?://[^\n]*+\s*+)*+"
_decode = json.JSONDecoder(parse_int=len).raw_decode  # only the extent matters here


@dataclass(slots=True, eq=False)
class Token(tree.Word):
    """`type` is a terminal's name, `END`, or `OTHER` at text that the parser cannot take."""

    type: str


def token_pattern(terminals: Iterable[TerminalDef]) -> re.Pattern[str]:
    """Matches anywhere: a gap, then one group named for the token's type."""
    ordered = sorted(terminals, key=lambda one: (-one.priority, -one.pattern.max_width))
    options = "".join(f"(?P<{one.name}>{one.pattern.to_regexp()})|" for one in ordered)
    return re.compile(rf"{_GAP}(?:{options}(?P<END>\Z)|(?P<OTHER>))")


def without_comments(text: str) -> str:
    """The text with spaces for its comments, so that every position stays as it is."""
    return QUOTED_OR_COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text)


def json_end(text: str, start: int) -> int:
    """Where the valid JSON value that begins at `start` ends."""
    return _decode(text, start)[1]


def object_text(text: str, start: int, end: int) -> str:
    """The JSON object or array that begins at `start`, without comments. Raises Stop."""
    with suppress(json.JSONDecodeError, RecursionError):
        if (object_end := _decode(text, start)[1]) <= end:
            return text[start:object_end]
    try:
        rest = without_comments(text[start : _closing(text, start, end)]).rstrip()
        return rest[: _decode(rest)[1]]
    except json.JSONDecodeError as error:
        at = start + min(error.pos, len(error.doc) - 1)
        message = f"this example is not JSON: {error.msg.removesuffix(' at').lower()}"
        advice = 'write keys and text in straight double quotes: {"path": "a.txt"}'
        raise Stop(Problem("syntax", at, at + 1, message, advice)) from None
    except RecursionError:
        message = f"this example is nested past the limit of {MAX_DEPTH} levels"
        raise Stop(Problem("limit", start, start + 1, message, "flatten it")) from None


def _closing(text: str, start: int, end: int) -> int:
    depth = 0
    for found in _BRACE.finditer(text, start, end):
        depth += _DEPTHS.get(found[0], 0)
        if depth == 0:
            return found.end()
    return end
