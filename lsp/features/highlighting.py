"""What each word of a file is. Only the parser can tell a keyword from an argument of its name."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from scarc.syntax.lexer import KEYWORDS, Token
from scarc.syntax.parser import Chunk
from scarc.syntax.problem import Stop
from scarc.syntax.reader import Reader

from .file import File, Span

_BY_TERMINAL = {
    **dict.fromkeys([*KEYWORDS, "NOT", "WORD_OP", "EXISTS", "TRUTH"], "keyword"),
    "OP": "operator",
    "SIGN": "operator",
    "_ARROW": "operator",
    "STRING": "string",
    "NUMBER": "number",
    "TOOL_NAME": "type",
    "LET_NAME": "variable",
    "VARIABLE": "parameter",
    "NAME": "property",
    "FUNCTION": "function",
    "RUN_LIST": "function",
    "DURATION": "number",
    "QUOTED_KEY": "property",
}
_NAME_AFTER = {
    "CONSTRAINT": "class",
    "_EXCEPT": "class",
    "RISK": "enumMember",
    "MODE": "enumMember",
    "COLON": "type",
    "_ARROW": "type",
}
KINDS = sorted({*_BY_TERMINAL.values(), *_NAME_AFTER.values(), "function", "regexp", "comment"})


class Highlight(NamedTuple):
    """It lies within one line. `kind` is one of KINDS."""

    span: Span
    kind: str


def highlights(file: File, span: Span) -> Iterator[Highlight]:
    """In the order of the text, for the chunks that the span touches."""
    for offset, chunk in file.chunks_in(span):
        for start, end, kind in _marked(chunk):
            yield Highlight(Span(offset + start, offset + end), kind)


@lru_cache(maxsize=4_096)  # an edit leaves all chunks but one as they were
def _marked(chunk: Chunk) -> tuple[tuple[int, int, str], ...]:
    return tuple(sorted(_in_chunk(chunk)))


def _in_chunk(chunk: Chunk) -> Iterator[tuple[int, int, str]]:
    reader = Reader(chunk.text)
    with suppress(Stop):
        reader.feed(0, len(chunk.text))
    tokens, kinds = reader.tokens, list[str]()
    for at, token in enumerate(tokens):
        kinds.append(_kind(tokens, at, kinds))
        if kinds[-1]:
            yield token.start, token.end, kinds[-1]
    yield from ((comment.start, comment.end, "comment") for comment in chunk.comments())


def _kind(tokens: list[Token], at: int, earlier: list[str]) -> str:
    terminal, before = tokens[at].type, tokens[at - 1]
    if terminal == "STRING" and before.type == "WORD_OP" and before.text == "matches":
        return "regexp"
    if terminal != "NAME":
        return _BY_TERMINAL.get(terminal, "")
    if before.type == "COMMA" and earlier[-2] == "class":
        return "class"
    while tokens[at - 1].type == "OPEN_BRACKET":  # of a list's type, or of a filter
        at -= 1
    return _NAME_AFTER.get(tokens[at - 1].type, "property")
