"""Whether a statement is narrowed to some of a table's rows."""

import operator
from collections.abc import Callable
from itertools import takewhile

from scarc.rules.values import number_of
from scarc.rules.views.sql.tokens import Token, is_number, name_of, split_at, word_at

_ENDS_A_CONDITION = frozenset(
    "RETURNING ORDER GROUP HAVING LIMIT OFFSET FETCH FOR OPTION UNION INTERSECT EXCEPT WINDOW "
    "QUALIFY SET JOIN INNER CROSS WHERE "
    "IF WHILE PRINT RETURN THROW RAISERROR ROLLBACK DECLARE".split()
)
_CONSTANTS = {"TRUE": 1, "FALSE": 0}
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": operator.eq,
    "IS": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def is_filtered(main: list[Token]) -> bool:
    """`main` is the statement past any WITH."""
    at = 0
    for _ in range(main.count("WHERE")):  # a UNION or an upsert has several
        at = main.index("WHERE", at) + 1
        if _truth(_condition(main, at)) is not True:
            return True
    return word_at(main, 0) in ("UPDATE", "DELETE") and "JOIN" in main and _join_narrows(main)


def _condition(tokens: list[Token], start: int) -> list[Token]:
    end = start + 1
    while end < len(tokens) and word_at(tokens, end) not in _ENDS_A_CONDITION:
        end += 1
    return tokens[start:end]


def _join_narrows(main: list[Token]) -> bool:
    """Whether the changed table is in an inner join. That of PostgreSQL's UPDATE … FROM is not."""
    first = main.index("JOIN")
    if main[0] == "UPDATE" and "SET" in main[:first]:
        changed = main[main.index("SET") - 1]
        if "FROM" not in main or changed not in main[main.index("FROM") :]:
            return False
    elif (
        "USING" in main[:first] and main[main.index("USING") - 1] not in main[main.index("USING") :]
    ):
        return False
    is_inner = False
    for at in range(first, len(main)):
        if main[at] == "JOIN":
            is_inner = word_at(main, at - 1) not in ("LEFT", "RIGHT", "FULL", "OUTER", "CROSS")
        elif is_inner and main[at] in ("ON", "USING"):
            if _truth(_condition(main, at + 1)) is not True:
                return True
            is_inner = False
    return False


def _truth(condition: list[Token]) -> bool | None:
    """True or False if the text alone decides it for every row that has values."""
    if "CASE" in condition:
        return None
    if "OR" in condition:
        parts = split_at(condition, "OR")
        truths = set(map(_truth, parts))
        if True in truths or _has_opposites(parts):
            return True
        return False if truths == {False} else None
    if "AND" in condition:
        return all(map(_truth, split_at(condition, "AND"))) or None
    negations = len(list(takewhile(lambda token: token == "NOT", condition)))
    truth = _test(condition[negations:])
    return truth if truth is None or negations % 2 == 0 else not truth


def _has_opposites(parts: list[list[Token]]) -> bool:
    """`a IS NULL OR a IS NOT NULL`."""
    nulls = {repr(part[:-2]) for part in parts if part[-2:] == ["IS", "NULL"] and "AND" not in part}
    return any(part[-3:] == ["IS", "NOT", "NULL"] and repr(part[:-3]) in nulls for part in parts)


def _test(tokens: list[Token]) -> bool | None:
    match tokens:
        case [list() as inner]:
            return _truth(inner[1:] if inner[:1] == ["SELECT"] else inner)
        case [str() as word]:
            return None if (number := _number(word)) is None else number != 0
        case ["EXISTS", ["SELECT", str()]] | ["NULL", "IS", "NULL"]:
            return True
        case [str() as word, "IS", "NOT", "NULL"] if _is_constant(word):
            return True
        case [str() as word, "IN", list() as options] if _is_constant(word) and word in options:
            return True
        case [*_, "LIKE" | "ILIKE", "'%" | "'%%"] if "NOT" not in tokens:
            return True
        case [str() as left, str() as sign, str() as right] if sign in _COMPARISONS:
            a, b = _number(left), _number(right)
            if a is not None and b is not None:
                return _COMPARISONS[sign](a, b)
            if left[0] == right[0] == "'" and left.lower() != right.lower():
                return {"=": False, "<>": True, "!=": True}.get(sign)
    middle = len(tokens) // 2
    side, sign = tokens[:middle], word_at(tokens, middle)
    is_fixed = all(map(_is_same_each_time, side))
    if side and sign in _COMPARISONS and side == tokens[middle + 1 :] and is_fixed:
        return _COMPARISONS[sign](0, 0)
    return None


def _is_same_each_time(token: Token) -> bool:
    """A call such as `random()` is not, and nor is the placeholder `?`."""
    if isinstance(token, list) or token == "NULL":
        return False
    return token == "." or bool(name_of(token)) or _is_constant(token)


def _is_constant(word: str) -> bool:
    return word[0] == "'" or _number(word) is not None


def _number(word: str) -> float | None:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    number = number_of(word.removeprefix("'")) if is_number(word.removeprefix("'")) else None
    return number if isinstance(number, int | float) else None
