"""Reads a stretch of text with lark's LALR parser, and goes on after an error."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark
from lark.exceptions import UnexpectedToken

from scarc.rules.limits import MAX_DEPTH
from scarc.syntax import tree
from scarc.syntax.builder import Builder
from scarc.syntax.lexer import QUOTED_OR_COMMENT, Token, object_text, token_pattern
from scarc.syntax.mistakes import cut_off, unexpected
from scarc.syntax.problem import Problem, Stop

_BRACE_OR_HEADING = re.compile(
    r"(?P<heading>(?:^|(?<=\}))[ \t]*+(?!(?:expect|with|reason|instead)\b)\w++[ \t]++"
    r'(?=[\w.:/*-]++\s*+\{|@\w++[ \t]*+=(?!=)|"[^"\n]*+"$))'
    rf"|{QUOTED_OR_COMMENT.pattern}|[{{}}]",
    re.MULTILINE,
)
# Strict enough that a test on an argument called `reason` or `mode` is not taken for a clause.
_CLAUSE_LINE = re.compile(
    r"""\n[ \t]*(?:
        block[ \t]*\( | (?:risk|mode)[ \t]+(?!exists)\w+[ \t]*\n
      | (?:reason|instead)[ \t]+r?["'\u201c] | expect[ \t]+(?:block|allow)\b)""",
    re.VERBOSE,
)
_MAX_PROBLEMS = 1_000  # in one stretch, where more would only say that it is not rules at all

_patterns: dict[int, re.Pattern[str]] = {}
_building = threading.Lock()


def _lark() -> Lark:
    with _building:  # `_patterns` goes by the state numbers of one parser
        return _built_lark()


@cache
def _built_lark() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    starts = ["file", "rest_of_rule"]
    return Lark(grammar, parser="lalr", lexer="basic", start=starts, transformer=Builder())


class Reader:
    """One run of the parser. `tokens` are those that it has taken."""

    def __init__(self, text: str, symbol: str = "file") -> None:
        self.tokens: list[Token] = []
        self._text = text
        self._parser = _lark().parse_interactive(start=symbol)

    def feed(self, at: int, end: int) -> None:
        """Raises Stop at the first token that does not fit."""
        text, state, taken = self._text, self._parser.parser_state, self.tokens.append
        states, shift = state.state_stack, state.feed_token
        while True:
            found: Any = (_patterns.get(states[-1]) or self._pattern()).match(text, at, end)
            kind = found.lastgroup
            if kind == "END":
                return
            start, at = found.span(kind)
            if kind == "OBJECT" or kind == "ARRAY":
                spelling = object_text(text, start, end)
                at = start + len(spelling)
            else:
                spelling = found[kind]
            token: Any = Token(start, at, spelling, kind)
            try:
                shift(token)
            except UnexpectedToken:
                raise Stop(unexpected(text, start, self.expected())) from None
            taken(token)

    def finish(self) -> tuple[tree.Declaration, ...]:
        """Raises Stop if more was to come."""
        end: Any = Token(0, 0, "", "$END")
        try:
            declarations: tuple[tree.Declaration, ...] = self._parser.feed_token(end)
        except UnexpectedToken:
            raise Stop(cut_off(self.tokens[-1].end, self.expected())) from None
        return declarations

    def expected(self) -> set[str]:
        """The terminals that can come next. The table alone lists more: it merges lookaheads."""
        state = self._parser.parser_state
        table = state.parse_conf.states
        return {name for name in table[state.position] if self._shifts(name, table)}

    def _shifts(self, terminal: str, table: Any) -> bool:
        states = self._parser.parser_state.state_stack[:]
        while terminal.isupper() and terminal in table[states[-1]]:
            _, rule = table[states[-1]][terminal]
            if isinstance(rule, int):
                return True
            del states[len(states) - len(rule.expansion) :]
            states.append(table[states[-1]][rule.origin.name][1])
        return False

    def _pattern(self) -> re.Pattern[str]:
        state = self._parser.parser_state
        names = state.parse_conf.states[state.position]
        pattern = token_pattern(one for one in _lark().terminals if one.name in names)
        return _patterns.setdefault(state.position, pattern)


def read(text: str) -> tuple[tuple[tree.Declaration, ...], tuple[Problem, ...]]:
    """The declarations that are whole, and the errors in the others."""
    with suppress(Stop):
        return _read_stretch(text, 0, len(text)), ()
    declarations: list[tree.Declaration] = []
    problems: list[Problem] = []
    for start, end in pairwise([0, *_declaration_ends(text), len(text)]):
        try:
            declarations += _read_stretch(text, start, end)
        except Stop as stop:
            problems += [stop.problem, *_later_problems(text, stop.problem.end, end)]
        if len(problems) >= _MAX_PROBLEMS:
            break
    return tuple(declarations), tuple(problems)


def _read_stretch(
    text: str, start: int, end: int, symbol: str = "file"
) -> tuple[tree.Declaration, ...]:
    reader = Reader(text, symbol)
    reader.feed(start, end)
    declarations = reader.finish()
    if len(reader.tokens) > MAX_DEPTH:
        for declaration in declarations:
            _check_depth(declaration)
    return declarations


def _declaration_ends(text: str) -> Iterator[int]:
    """A guess, for text with an error: outside all braces, at a heading or a line's last `}`."""
    depth = 0
    for found in _BRACE_OR_HEADING.finditer(text):
        depth = max(depth + (found[0] == "{") - (found[0] == "}"), 0)
        if depth == 0 and found["heading"] is not None:
            yield found.start()
        elif depth == 0 and found[0] == "}" and text.startswith("\n", found.end()):
            yield found.end()


def _later_problems(text: str, at: int, end: int) -> Iterator[Problem]:
    for _ in range(_MAX_PROBLEMS):
        if not (clause := _CLAUSE_LINE.search(text, at, end)):
            return
        try:
            _read_stretch(text, clause.start(), end, "rest_of_rule")
        except Stop as stop:
            yield stop.problem
            at = max(stop.problem.end, clause.end() - 1)
        else:
            return


def _check_depth(declaration: tree.Declaration) -> None:
    """Keeps every later walk of the tree within Python's stack."""
    pending: list[tuple[tree.Node, int]] = [(declaration, 0)]
    while pending:
        node, depth = pending.pop()
        steps = len(node.steps) if isinstance(node, tree.Subject) else 0
        if depth + steps > MAX_DEPTH:
            message = f"this is nested past the limit of {MAX_DEPTH} levels"
            advice = "split it into several rules"
            raise Stop(Problem("limit", node.start, node.start + 1, message, advice))
        for child in tree.children(node):
            nests = isinstance(
                child, tree.Not | tree.View | tree.Filter | tree.Fields | tree.ListType
            ) or (isinstance(child, tree.Group) and not isinstance(node, tree.Not | tree.When))
            pending.append((child, depth + steps + nests))
