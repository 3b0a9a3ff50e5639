"""Splits a file at its declarations and parses each chunk alone.

An error then spoils one declaration only, and an edit parses one declaration again.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from lark import Lark
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from scarc.rules.limits import MAX_DEPTH
from scarc.syntax import tree
from scarc.syntax.builder import BadToken, Builder
from scarc.syntax.mistakes import explain
from scarc.syntax.problem import Problem

# No string spans lines, and none of these can begin a line inside a valid declaration.
_DECLARATION_LINE = re.compile(
    r"""\n(?=[ \t]*(?:
        Constraint[ \t]+(?:\w+\s*\{|(?!(?:in|exists|contains|matches|like|under)\b)\w)
      | let[ \t]+@ | import[ \t]+r?" | Tool[ \t]+[^\s{]+[ \t]*\{))""",
    re.VERBOSE,
)
_STRING_OR_COMMENT = re.compile(r'\br"[^"\n]*"|"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|(//[^\r\n]*)')


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """Whole lines: usually one declaration, the comments just above it, and what follows it."""

    text: str
    declarations: tuple[tree.Declaration, ...]
    problem: Problem | None = None

    def comments(self) -> list[tree.Word]:
        found = _STRING_OR_COMMENT.finditer(self.text) if "//" in self.text else ()
        return [tree.Word(*one.span(), one[1].rstrip()) for one in found if one[1]]

    def documentation_start(self, declaration: tree.Declaration) -> int:
        """Where the comment lines directly above a declaration begin, or else it does."""
        line = self.text.rfind("\n", 0, declaration.start) + 1
        if self.text[line : declaration.start].strip():
            return declaration.start
        return _above_comments(self.text, line)

    def documentation(self, declaration: tree.Declaration) -> str:
        above = self.text[self.documentation_start(declaration) : declaration.start]
        return "\n".join(line.strip()[2:].strip() for line in above.split("\n") if line.strip())


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    text: str
    chunks: tuple[Chunk, ...]
    offsets: tuple[int, ...]

    def placed(self) -> Iterator[tuple[int, Chunk]]:
        return zip(self.offsets, self.chunks, strict=True)


def parse(text: str, earlier: Document | None = None) -> Document:
    """Never raises. Chunks that `earlier` holds unchanged are reused."""
    known = {chunk.text: chunk for chunk in earlier.chunks} if earlier else {}
    cuts = (_above_comments(text, line.end()) for line in _DECLARATION_LINE.finditer(text))
    offsets = tuple(dict.fromkeys([0, *cuts]))
    pieces = (text[start:end] for start, end in pairwise([*offsets, len(text)]))
    return Document(
        text, tuple(known.get(piece) or _parse_chunk(piece) for piece in pieces), offsets
    )


def _above_comments(text: str, line: int) -> int:
    while line:
        above = text.rfind("\n", 0, line - 1) + 1
        if not text[above:line].lstrip().startswith("//"):
            break
        line = above
    return line


@cache
def _lark() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", transformer=Builder())


def _parse_chunk(text: str) -> Chunk:
    try:
        declarations: tuple[tree.Declaration, ...] = _lark().parse(text)  # type: ignore[assignment]
        for declaration in declarations:
            _check_depth(declaration, text)
            _fill_objects(declaration, text)
    except BadToken as bad:
        code = "limit" if "limit" in bad.message else "syntax"
        return Chunk(text, (), Problem(code, bad.start, bad.end, bad.message, bad.advice))
    except UnexpectedInput as error:
        return Chunk(text, (), _syntax_problem(text, error))
    return Chunk(text, declarations)


def _syntax_problem(text: str, error: UnexpectedInput) -> Problem:
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    is_cut_off = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    # The tables' own lookaheads are merged across states, so ask which would really be taken.
    state = error.state
    assert state is not None
    expected = InteractiveParser(None, state, state.lexer).accepts()  # type: ignore[no-untyped-call]
    return explain(text, len(text) if is_cut_off else error.pos_in_stream or 0, expected)


def _check_depth(declaration: tree.Declaration, text: str) -> None:
    """Keeps every later walk of the tree within Python's stack."""
    if sum(map(text.count, ("(", "[", "{", "not", "."))) < MAX_DEPTH:
        return
    pending: list[tuple[tree.Node, int]] = [(declaration, 0)]
    while pending:
        node, depth = pending.pop()
        steps = len(node.steps) if isinstance(node, tree.Subject) else 0
        if depth + steps > MAX_DEPTH:
            message = f"this is nested past the limit of {MAX_DEPTH} levels"
            raise BadToken(node.start, node.start + 1, message, "split it into several rules")
        for child in tree.children(node):
            nests = isinstance(child, tree.Not | tree.View | tree.Fields | tree.ListType) or (
                isinstance(child, tree.Group) and not isinstance(node, tree.Not | tree.When)
            )
            pending.append((child, depth + steps + nests))


def _fill_objects(declaration: tree.Declaration, text: str) -> None:
    for clause in declaration.clauses if isinstance(declaration, tree.Constraint) else ():
        for part in (clause.args, clause.context) if isinstance(clause, tree.Expect) else ():
            if part is None:
                continue
            part.text = text[part.start : part.end]
            try:
                json.loads(part.text, parse_int=str)
            except json.JSONDecodeError as error:
                at = part.start + error.pos
                message = f"this example is not JSON: {error.msg.removesuffix(' at').lower()}"
                advice = 'write keys and text in straight double quotes: {"path": "a.txt"}'
                raise BadToken(at, at + 1, message, advice) from None
            except RecursionError:
                message = f"this example is nested past the limit of {MAX_DEPTH} levels"
                raise BadToken(part.start, part.start + 1, message, "flatten it") from None
