"""The values that a statement gives to columns, in VALUES or in SET."""

from collections.abc import Iterator
from typing import TypeAlias

from scarc.rules.views.sql.tables import CHANGES_ROWS
from scarc.rules.views.sql.tokens import Token, is_number, name_of, split_at, word_at

Row: TypeAlias = dict[str, list[Token]]  # each column's expression

_WRITES = CHANGES_ROWS - {"DELETE"}
_ENDS_A_SET = frozenset("FROM WHERE RETURNING ORDER LIMIT OUTPUT OPTION ON WHEN".split())
_TYPED_LITERALS = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL"})


def rows_in(main: list[Token]) -> Iterator[Row]:
    if word_at(main, 0) not in _WRITES:
        return
    for at, token in enumerate(main):
        if token == "SET" or (token == "UPDATE" and word_at(main, at - 1) == "KEY"):
            yield _set_row(main, at + 1)
        elif token in ("INSERT", "REPLACE", "UPSERT") and (not at or main[at - 1] == "THEN"):
            yield from _inserted_rows(main, at + 1)


def literal_of(expression: list[Token]) -> str | None:
    """The string, number or truth that is the whole expression, apart from a cast."""
    first = word_at(expression, 0)
    has_prefix = first in ("-", "+") or first in _TYPED_LITERALS
    word, cast = word_at(expression, has_prefix), expression[has_prefix + 1 :]
    if cast and (cast[0] != "::" or not all(_is_of_a_type(token) for token in cast[1:])):
        return None
    if word.startswith("'"):
        return word[1:]
    if is_number(word):
        return "-" + word if first == "-" else word
    return word.lower() if word in ("TRUE", "FALSE") else None


def _is_of_a_type(token: Token) -> bool:
    return isinstance(token, list) or token == "." or bool(name_of(token))


def _inserted_rows(main: list[Token], at: int) -> Iterator[Row]:
    while at < len(main) and not isinstance(main[at], list):
        if main[at] in ("VALUES", "SELECT", "SET", "WHEN"):
            return
        at += 1
    columns = _columns(main[at]) if at < len(main) else []
    at += 4 if word_at(main, at + 1) == "OVERRIDING" else 1
    if word_at(main, at) not in ("VALUES", "VALUE"):
        yield {name: [] for name in columns}
        return
    while at + 1 < len(main) and isinstance(group := main[at + 1], list):
        yield dict(zip(columns, split_at(group, ","), strict=False))
        at += 2
        if word_at(main, at) != ",":
            return


def _set_row(main: list[Token], start: int) -> Row:
    end, open_cases = start, 0
    while end < len(main):
        word = word_at(main, end)
        open_cases += (word == "CASE") - (word == "END" and open_cases > 0)
        is_clause = word in _ENDS_A_SET and word_at(main, end + 1) != "="
        if word == "SET" or (is_clause and not open_cases and main[end - 1] != "DISTINCT"):
            break
        end += 1
    row: Row = {}
    for part in split_at(main[start:end], ","):
        if "=" not in part[1:]:
            row |= {name: [] for name in map(name_of, part[:1]) if name and "+=" in part}
            continue
        at = part.index("=", 1)
        target, value = part[at - 1], part[at + 1 :]
        if isinstance(target, list):  # (a, b) = (1, 2)
            values = split_at(value[-1], ",") if value and isinstance(value[-1], list) else []
            is_listed = len(values) == len(names := _columns(target))
            row |= {name: values[n] if is_listed else [] for n, name in enumerate(names)}
        elif "[" not in part[:at] and (name := name_of(target)):
            row[name] = value
        elif name := name_of(part[0]):  # a[1] = 2
            row[name] = []
    return row


def _columns(group: Token) -> list[str]:
    parts = split_at(group, ",") if isinstance(group, list) else []
    is_list = all(name_of(word_at(part, 0)) and part[1:2] in ([], ["."], ["["]) for part in parts)
    return [name_of(part[0]) for part in parts] if is_list else []
