"""What is being typed, read from text that does not parse yet."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scarc.syntax import tree
from scarc.syntax.lexer import QUOTED_OR_COMMENT, Token, without_comments
from scarc.syntax.problem import Stop
from scarc.syntax.reader import Reader, read

_STRING_SO_FAR = re.compile(
    r'(?P<open>\br"[^"]*+|"(?:[^"\\]|\\.?)*+|`[^`]*+)\Z|' + QUOTED_OR_COMMENT.pattern
)
_BLOCK_TOOLS = re.compile(r'(?<!expect )\bblock\s*\(((?:"[^"\n]*"|[^,)\n])+)')
_PART_LINE = re.compile(r"^[ \t]*(?=\w)", re.MULTILINE)
_EXAMPLE_KEY = re.compile(
    r"""\bexpect\s+(?:block|allow)\s*[^\s{]*\s*\{
        (?:\s*"[^"\n]*"\s*:\s*(?:"(?:[^"\\\n]|\\.)*"|[\w.+-]+)\s*,)*\s*(?:"[^"\n]*)?\Z""",
    re.VERBOSE,
)
_TOOL_MARKS = "_.:/*-"
_MOST_RETRIES = 20


class Typing(NamedTuple):
    """`start` and `end` are those of the word that a completion replaces, within the chunk."""

    start: int
    end: int
    expected: set[str]
    tokens: Sequence[Token]


def typing_at(text: str, at: int) -> Typing | None:
    """None inside a comment, and where nothing can make sense of what comes before."""
    line = text.rfind("\n", 0, at) + 1
    *_, last = None, *_STRING_SO_FAR.finditer(text, line, at)
    if last and last[0].startswith("//") and last.end() == at:
        return None
    if last and last["open"]:
        closer = re.compile(r'[^"`\n,)\]}]*["`]|').match(text, at)
        assert closer
        return _typing(text, last.start(), closer.end(), at)
    start, end = _word_around(text, at, _TOOL_MARKS)
    if (typing := _typing(text, start, end, at)) and "TOOL_NAME" in typing.expected:
        return typing
    start, end = _word_around(text, at, "_")
    return _typing(text, start - text.endswith(("@", "$"), 0, start), end, at)


def rule_around(text: str, at: int) -> tree.Constraint | None:
    """A rule with the tools of the one being typed, though they may come after the cursor."""
    bare = without_comments(text)
    tools = _BLOCK_TOOLS.search(bare, max(bare.rfind("Constraint", 0, at), 0))
    declarations, _ = read(f"Constraint r {{ block ({tools[1]}) }}") if tools else ((), ())
    return next((node for node in declarations if isinstance(node, tree.Constraint)), None)


def subject_before(tokens: Sequence[Token]) -> tree.Subject | None:
    """The subject that these tokens end with."""
    depth, start = 0, len(tokens)
    for start in reversed(range(len(tokens))):
        kind = tokens[start].type
        depth += kind.startswith("CLOSE_") - kind.startswith("OPEN_")
        follows_dot = start and tokens[start - 1].type in ("DOT", "ELEMENT_DOT")
        if depth <= 0 and not (kind == "DOT" or kind.startswith("OPEN_") or follows_dot):
            break
    words = (one.text + ("" if one.type == "ELEMENT_DOT" else " ") for one in tokens[start:])
    declarations, _ = read("let @a = " + "".join(words))
    values = (node.value for node in declarations if isinstance(node, tree.Let))
    return next((value for value in values if isinstance(value, tree.Subject)), None)


def open_filters(tokens: Sequence[Token]) -> list[tree.Subject]:
    """What the filters that are still open after these tokens are on, outermost first."""
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.type == "OPEN_BRACKET":
            opened.append(at)
        elif token.type == "CLOSE_BRACKET":
            opened.pop()
    # A bracket after an operator opens a list.
    filters = (at for at in opened if tokens[at - 1].type not in ("OP", "WORD_OP", "EQUAL"))
    return list(filter(None, (subject_before(tokens[:at]) for at in filters)))


def _word_around(text: str, at: int, marks: str) -> tuple[int, int]:
    start = end = at
    while start and (text[start - 1].isalnum() or text[start - 1] in marks):
        start -= 1
    while end < len(text) and (text[end].isalnum() or text[end] in marks):
        end += 1
    return start, end


def _typing(text: str, start: int, end: int, at: int) -> Typing | None:
    if _EXAMPLE_KEY.search(text, 0, at):
        return Typing(start, end, {"EXAMPLE_KEY"}, ())
    for symbol, first in _starts(text, start):
        reader = Reader(text, symbol)
        try:
            reader.feed(first, start)
        except Stop:
            continue
        return Typing(start, end, reader.expected(), reader.tokens)
    return None


def _starts(text: str, end: int) -> Iterator[tuple[str, int]]:
    """The chunk's start; and after an error above the cursor, that of a later line."""
    yield "file", 0
    lines = [line.end() for line in _PART_LINE.finditer(text, 0, end)]
    for first in [*lines[-_MOST_RETRIES:], text.rfind("\n", 0, end) + 1]:
        is_indented = text[first - 1 : first] in (" ", "\t") or text[first:end].isspace()
        yield ("rest_of_rule" if is_indented else "file"), first
