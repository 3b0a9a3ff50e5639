"""SQL text as nested tokens, once for each way in which a dialect could read it.

A bare word is in upper case. A quoted name keeps a leading `"`, and a string a leading `'`.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

from scarc.rules.limits import MAX_DEPTH, LimitExceeded

Token: TypeAlias = "str | list[Token]"

_REST_OF_LINE = re.compile(r"[^\n\r]*")
_CLIENT_COMMAND = re.compile(r"[gG]\b|[^\n;]*")  # after the `\` of psql's `\c db`, and its like
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ENDS_A_BATCH = re.compile(r"[ \t]*+\d*+[ \t]*+(?=--|[\r\n;]|\Z)")
_DELIMITER = re.compile(r"^[ \t]*+delimiter[ \t]++(\S++)", re.IGNORECASE | re.MULTILINE)
# Where `#` and `//` are operators beyond doubt: before a JSON path, or a number that ends a term.
_OPERATOR = re.compile(
    r"#(?:>>?|-)(?=\s*+(?:['$:%?(@]|array\b))"
    r"|(?:#|//)(?=[ \t]*+\d++[ \t]*+(?:[,)=]|(?:where|from|as)\b))",
    re.IGNORECASE,
)
_TEMPORARY_NAME = re.compile(r"##?\w++(?=(\.[\w*\[])?)")
_BEFORE_A_TABLE = frozenset(
    "FROM JOIN INTO TABLE UPDATE DELETE INSERT MERGE USING EXISTS ON , .".split()
)


class LineStart(str):
    """A word that is the first of its line."""

    __slots__ = ()


class _Dialect(NamedTuple):
    backslash_escapes: bool
    more_comments: bool  # `#` and `//` begin one
    nested_comments: bool  # where they do not nest, MySQL's `/*! … */` is code
    triple_quotes: bool = False


_PLAIN = _Dialect(False, False, False)


class _Reading(NamedTuple):
    statements: list[list[Token]]
    garbled: set[int]  # the statements that show a backslash to have been read wrongly


def word_at(tokens: list[Token], at: int) -> str:
    """The token at a place, or "" for a group or a place outside the list."""
    return token if 0 <= at < len(tokens) and isinstance(token := tokens[at], str) else ""


def name_of(token: Token) -> str:
    """The name that a token spells, in lower case, or ""."""
    if isinstance(token, list):
        return ""
    if token.startswith('"'):
        return token[1:].lower()
    return token.lower() if token.lstrip("#")[:1].isidentifier() else ""


def is_number(word: str) -> bool:
    return word.lstrip(".")[:1].isdecimal()


def split_at(tokens: list[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def readings(text: str) -> Iterator[list[list[Token]]]:
    """What lies between the semicolons, in each reading that closes its quotes and comments."""
    differences = ("\\" in text, "#" in text or "//" in text, text.count("/*") > 1 or "/*!" in text)
    if not any(differences) and (only := _read(text, _PLAIN)):
        yield only.statements
        return
    choices = product(*[(False, True) if one else (False,) for one in differences])
    found = [one for choice in choices if (one := _read(text, _Dialect(*choice)))]
    if not found and "'''" in text and (one := _read(text, _Dialect(True, True, False, True))):
        found = [one]
    has_clean = any(not reading.garbled for reading in found)
    for statements, garbled in found:
        if garbled and has_clean:
            statements = [one for at, one in enumerate(statements) if at not in garbled]
        yield statements


@cache
def _scanner(backslash: bool, triple_quotes: bool) -> re.Pattern[str]:
    def quoted(mark: str, escapes: bool) -> str:
        inside = rf"[^{mark}\\]++|\\." if escapes else f"[^{mark}]++"
        return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"

    single, double = "'", '"'
    enclosed = r"[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|!.*?!)'" + "|'''.*?'''" * triple_quotes
    return re.compile(
        r"([\s\ufeff]*+)(?:(?P<word>(?![eEnN]'|[qQ]'[\[{(<!])[^\W\d][\w$]*+)"
        r"|(?P<simple>,|=(?!>)|\*(?!/))|(?P<open>\()|(?P<close>\))|(?P<end>;|\Z)"
        r"|(?P<number>(?:\d++\.\d*+|(?<![\w\]\"`.])\.\d++|\d++)(?:[eE][-+]?\d++)?(?!\w)|\d\w*+)"
        rf"|(?P<enclosed>{enclosed})"
        rf"|(?P<string>[nN]?{quoted(single, backslash)}|[eE]{quoted(single, True)})"
        rf"|(?P<name>{quoted(double, backslash)}|(?<![\w)\]\"'])\[[^\W\d][\w $.-]*+\]|\[#++\w++\])"
        rf"|(?P<path>{quoted('`', False)})"
        r"|(?P<remark>--[^\n\r]*|\\n)|(?P<comment>/\*(?:!\d*+)?)|(?P<doubtful>#|//)"
        r"|(?P<dollar>\$(?:[^\W\d]\w*+)?\$)|(?P<unclosed>[eEnNqQ]?'|[\"`])|(?P<backslash>\\)"
        r"|(?P<mark>::|[<>!:+]=|<>|=>|\|\||(?:@@?|\$|(?<!\w):)\w++|%(?:\(\w++\))?[sIL]\b|.))",
        re.DOTALL,
    )


def _read(text: str, dialect: _Dialect) -> _Reading | None:
    scan = _scanner(dialect.backslash_escapes, dialect.triple_quotes).match
    statements: list[list[Token]] = []
    garbled: set[int] = set()
    group: list[Token] = []
    outer: list[list[Token]] = []
    at, code_comment_end, has_delimiters = 0, -1, False
    while found := scan(text, at):
        at = found.end()
        kind = found.lastgroup or ""
        token = found[kind]
        if kind == "word":
            token = token.upper()
            if group and "\n" not in found[1]:
                group.append(token)
            elif token == "GO" and not outer and _ends_a_batch(text, at, group):
                kind, at = "end", _end_of(_ENDS_A_BATCH, text, at)
            elif token == "DELIMITER" and not (group or outer or has_delimiters):
                text, at, has_delimiters = _with_semicolons(text[found.start(kind) :]), 0, True
            else:
                group.append(LineStart(token))
        elif kind in ("simple", "number"):
            group.append(token)
        elif kind == "mark":
            if at == code_comment_end - 1:
                at += 1
            elif not group and not outer and token[0] in ".:!":
                at = _end_of(_CLIENT_COMMAND, text, at)
            elif token == "/" and "\n" in found[1] and text[at : at + 1] in "\r\n" and not outer:
                kind = "end"  # Oracle's
            else:
                group.append(token.upper())
        elif kind == "open":
            outer.append(group)
            group = []
            outer[-1].append(group)
            if len(outer) > MAX_DEPTH:
                raise LimitExceeded(f"SQL is nested past the limit of {MAX_DEPTH} levels")
        elif kind == "close":
            group = outer.pop() if outer else group
        elif kind == "string":
            inside = token[token.index("'") + 1 : -1]
            if inside.endswith("\\") and text[at : at + 1].isalpha():
                garbled.add(len(statements))
            group.append("'" + inside.replace("''", "'").replace("\\'", "'"))
        elif kind == "enclosed":
            group.append("'" + token[3 : -3 if token[0] == "'" else -2])
        elif kind == "name":
            group.append('"' + token[1:-1].replace('""', '"'))
        elif kind == "path":  # BigQuery quotes `project.dataset.table` as a whole
            for part in token[1:-1].replace("``", "`").split("."):
                group += ('"' + part, ".")
            group.pop()
        elif kind == "doubtful":
            word, at = _doubtful(text, found.start(kind), group, dialect, bool(group or outer))
            group += [word] if word else []
        elif kind == "backslash":
            if group and not text[at : at + 1].isalpha():
                garbled.add(len(statements))
            elif not outer and (not group or text[at] in "gG" or "\n" in found[1]):
                if group[:1] == ["SELECT"] and text.startswith("gexec", at):  # runs what it selects
                    statements.append(group)
                    group = ["EXECUTE", "IMMEDIATE", *group[1:]]
                kind, at = "end", _end_of(_CLIENT_COMMAND, text, at)
        elif kind == "dollar" and (end := text.find(token, at)) >= 0:
            group.append("'" + text[at:end])
            at = end + len(token)
        elif kind == "comment" and (end := _comment_end(text, at, dialect.nested_comments)) >= 0:
            if "!" in token and not dialect.nested_comments and at > code_comment_end:
                code_comment_end = end
            else:
                at = end
        elif kind not in ("remark", "end"):
            return None
        if kind == "end":
            if statement := outer[0] if outer else group:
                statements.append(statement)
            if not token:
                break
            group, outer = [], []
    return _Reading(statements, garbled)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _ends_a_batch(text: str, at: int, before: list[Token]) -> bool:
    """Whether a `GO` is T-SQL's, alone on its line, and not a name."""
    is_name = word_at(before, len(before) - 1) in (*_BEFORE_A_TABLE, "SELECT", "=", "BY", "AS")
    return not is_name and bool(_ENDS_A_BATCH.match(text, at))


def _with_semicolons(text: str) -> str:
    """A MySQL script without its `DELIMITER //` lines."""
    first, *rest = _DELIMITER.split(text)
    parts = zip(rest[::2], rest[1::2], strict=True)
    return first + "".join(";" + part.replace(delimiter, ";") for delimiter, part in parts)


def _doubtful(
    text: str, at: int, before: list[Token], dialect: _Dialect, is_inside: bool
) -> tuple[str, int]:
    """The token that begins with `#` or `//` ("" for a comment), and the place after it."""
    if is_inside:
        name = _TEMPORARY_NAME.match(text, at)
        if name and (name[1] or word_at(before, len(before) - 1) in _BEFORE_A_TABLE):
            return name[0].upper(), name.end()
        if operator := _OPERATOR.match(text, at):
            return "#", operator.end()
        if not dialect.more_comments:
            return "#", at + len("#" if text[at] == "#" else "//")
    return "", _end_of(_REST_OF_LINE, text, at)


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
