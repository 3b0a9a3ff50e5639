"""SQL text as nested tokens, once for each way in which a dialect could read it.

A bare word is in upper case. A quoted name keeps a leading `"`, and a string a leading `'`.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TypeAlias

from scarc.rules.limits import MAX_DEPTH, LimitExceeded

Token: TypeAlias = "str | list[Token]"

_REST_OF_LINE = re.compile(r"[^\n;]*")  # of a client's own command, such as psql's `\c db`
_COMMENT_EDGE = re.compile(r"/\*|\*/")


def readings(text: str) -> Iterator[list[list[Token]]]:
    """The statements of each reading that closes all its quotes and comments."""
    differences = ("\\" in text, "#" in text, text.count("/*") > 1)
    for backslash, hash_comment, nesting in product(*[{False, one} for one in differences]):
        statements = _statements(text, _scanner(backslash, hash_comment), nesting)
        if statements is not None:
            yield statements


@cache
def _scanner(backslash: bool, hash_comment: bool) -> re.Pattern[str]:
    def quoted(mark: str, escapes: bool) -> str:
        inside = rf"[^{mark}\\]++|\\." if escapes else f"[^{mark}]++"
        return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"

    single, double = "'", '"'
    line_comment = "(?:--|#)" if hash_comment else "--"
    return re.compile(
        rf"[\s\ufeff]*+(?:(?P<word>(?![eE]')\w[\w$]*+)"
        r"|(?P<open>\()|(?P<close>\))|(?P<end>;|\Z)"
        rf"|(?P<string>{quoted(single, backslash)}|[eE]{quoted(single, True)})"
        rf"|(?P<name>{quoted(double, backslash)}|{quoted('`', False)})"
        rf"|(?P<remark>{line_comment}[^\n\r]*)|(?P<comment>/\*)"
        r"|(?P<dollar>\$(?:[^\W\d]\w*+)?\$)|(?P<unclosed>[eE]?'|[\"`])|(?P<mark>.))",
        re.DOTALL,
    )


def _statements(text: str, scanner: re.Pattern[str], nesting: bool) -> list[list[Token]] | None:
    statements: list[list[Token]] = []
    group: list[Token] = []
    outer: list[list[Token]] = []
    at = 0
    while found := scanner.match(text, at):
        at = found.end()
        kind = found.lastgroup or ""
        token = found[kind]
        if token in ("\\", ".") and not group and not outer:
            at = _REST_OF_LINE.match(text, at).end()  # type: ignore[union-attr]
        elif kind in ("word", "mark"):
            group.append(token.upper())
        elif kind == "open":
            outer.append(group)
            group = []
            outer[-1].append(group)
            if len(outer) > MAX_DEPTH:
                raise LimitExceeded(f"SQL is nested past the limit of {MAX_DEPTH} levels")
        elif kind == "close":
            group = outer.pop() if outer else group
        elif kind == "end":
            if statement := outer[0] if outer else group:
                statements.append(statement)
            if not token:
                break
            group, outer = [], []
        elif kind == "string":
            group.append("'" + token[token.index("'") + 1 : -1].replace("''", "'"))
        elif kind == "name":
            group.append('"' + token[1:-1].replace(token[0] * 2, token[0]))
        elif kind == "dollar" and (end := text.find(token, at)) >= 0:
            group.append("'" + text[at:end])
            at = end + len(token)
        elif kind == "comment" and (end := _comment_end(text, at, nesting)) >= 0:
            at = end
        elif kind != "remark":
            return None
    return statements


def _comment_end(text: str, at: int, nesting: bool) -> int:
    if not nesting:
        end = text.find("*/", at)
        return end if end < 0 else end + 2
    unclosed = 1
    for edge in _COMMENT_EDGE.finditer(text, at):
        unclosed += 1 if edge[0] == "/*" else -1
        if not unclosed:
            return edge.end()
    return -1
