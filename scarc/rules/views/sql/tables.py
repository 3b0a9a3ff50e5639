"""The tables that a SQL statement names."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from scarc.rules.views.sql.tokens import Token, name_of, word_at

CHANGES_ROWS = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "UPSERT"})

QUERIES = CHANGES_ROWS | {"SELECT", "WITH", "TABLE", "VALUES", "PERFORM"}
_BEFORE_A_NAME = frozenset(
    "ONLY IF NOT EXISTS LATERAL TABLE INTO FROM CONCURRENTLY IGNORE LOW_PRIORITY HIGH_PRIORITY "
    "DELAYED QUICK".split()
)
# These are not reserved, so anywhere else they are names.
_BEFORE_A_TARGET = {
    "SELECT": ("TEMP", "TEMPORARY", "UNLOGGED", "STRICT"),
    "INSERT": ("OVERWRITE",),
    "LOCK": ("TABLES",),
    "COPY": ("BINARY",),
    **dict.fromkeys(("VACUUM", "ANALYZE", "CLUSTER"), ("VERBOSE", "FULL", "FREEZE", "ANALYZE")),
}
_ENDS_A_LIST = frozenset(
    "WHERE GROUP HAVING ORDER LIMIT OFFSET FETCH FOR UNION INTERSECT EXCEPT WINDOW RETURNING SET "
    "SELECT VALUES QUALIFY WHEN INTO TO".split()
)
_NO_NAME = _ENDS_A_LIST | {"ON", "AS", "OUTFILE", "DUMPFILE"}
_TABLE_FOLLOWS_VERB = frozenset(
    {"UPDATE", "TRUNCATE", "LOCK", "VACUUM", "ANALYZE", "COPY", "CLUSTER", "DESCRIBE", "DESC"}
)
_LISTS_TABLES = frozenset(
    {"DROP", "TRUNCATE", "LOCK", "VACUUM", "ANALYZE", "UPDATE", "GRANT", "REVOKE"}
)
_KEYWORDS = CHANGES_ROWS.union(
    _ENDS_A_LIST,
    "FROM TABLES JOIN STRAIGHT_JOIN USING TABLE VIEW INTO REFERENCES ON WITH ,".split(),
)
_BELONGS_TO_A_TABLE = frozenset({"INDEX", "TRIGGER", "POLICY"})
_OTHER_GRANT_TARGETS = frozenset(
    "ALL SCHEMA DATABASE SEQUENCE FUNCTION PROCEDURE ROUTINE LANGUAGE TYPE DOMAIN FOREIGN LARGE "
    "TABLESPACE PARAMETER".split()
)


class Table(NamedTuple):
    """A table as a statement names it."""

    name: str
    schema: str
    alias: str  # or whatever word follows the name


def split_with(tokens: list[Token]) -> tuple[list[tuple[str, list[Token]]], list[Token]]:
    """The names and bodies that a leading WITH defines, and the statement that follows."""
    if tokens[:1] != ["WITH"]:
        return [], tokens
    defined: list[tuple[str, list[Token]]] = []
    name_at = 2 if tokens[1:2] == ["RECURSIVE"] else 1
    is_named = False
    for at in range(name_at + 1, len(tokens)):
        token = tokens[at]
        if not is_named:
            if isinstance(token, list) and tokens[at - 1] in ("AS", "MATERIALIZED"):
                defined.append((name_of(tokens[name_at]), token))
                is_named = True
        elif isinstance(token, list) or token in QUERIES:
            return defined, tokens[at:]
        elif token == "," and "AS" in tokens[at + 2 : at + 4]:
            name_at, is_named = at + 1, False
    return defined, []


def tables_in(tokens: list[Token], kind: str | None, defined: frozenset[str]) -> Iterator[Table]:
    """`kind` is the statement's object, and `defined` the names that an outer WITH defines."""
    bodies, rest = split_with(tokens)
    if tokens[1:2] == ["RECURSIVE"]:
        defined = defined.union(name for name, _ in bodies)
    for name, body in bodies:
        yield from tables_in(body, None, defined)
        defined |= {name}
    yield from _scan(rest, kind, defined, in_list=False)


def _scan(
    tokens: list[Token], kind: str | None, defined: frozenset[str], *, in_list: bool
) -> Iterator[Table]:
    verb = tokens[0] if tokens and isinstance(tokens[0], str) else ""
    is_query = verb in QUERIES or verb == "FROM"
    wanted = "source" if in_list else ""
    at = 0
    while at < len(tokens):
        token = tokens[at]
        at += 1
        if isinstance(token, list):
            if wanted == "source" and word_at(token, 0) not in QUERIES:  # a join
                yield from _scan(token, None, defined, in_list=True)
            else:
                yield from tables_in(token, None, defined)
            wanted = ""
        elif not wanted and token not in _KEYWORDS and at > 1:
            continue
        elif (wanted and token in _BEFORE_A_NAME) or (
            wanted == "target" and token in _BEFORE_A_TARGET.get(verb, ())
        ):
            pass
        elif wanted and tokens[at - 1 : at + 1] == ["ROWS", "FROM"]:
            wanted, at = "", at + 1
        elif wanted and token == "TOP" and at < len(tokens) and isinstance(tokens[at], list):
            at += 2 if word_at(tokens, at + 1) == "PERCENT" else 1
        elif wanted and token[0] == "@" and verb in CHANGES_ROWS:  # T-SQL's table variable
            yield Table(token.lower(), "", "")
            wanted = ""
        elif wanted and token == "IDENTIFIER" and (path := _quoted_path(tokens[at : at + 1])):
            yield Table(path[-1], "".join(path[-2:-1]), "")
            wanted, at = "", at + 1
        elif wanted and token not in _NO_NAME and name_of(token):
            start = at
            schema, name, at = qualified_name(tokens, at - 1, dashes=True)
            is_call = at < len(tokens) and isinstance(tokens[at], list)
            is_hinted = is_call and tokens[at] == ["NOLOCK"]
            is_defined = at == start and name in defined
            if wanted == "target" or not ((is_call and not is_hinted) or is_defined):
                alias = word_at(tokens, at + 1 if word_at(tokens, at) == "AS" else at)
                yield Table(name, schema, name_of(alias))
            wanted = ""
        elif token == "WITH" and at > 1 and _opens_with(tokens, at):
            yield from tables_in(tokens[at - 1 :], None, defined)
            return
        elif token == ",":
            wanted = ("source" if is_query else "target") if in_list else ""
        else:
            is_query = is_query or token in ("SELECT", "DELETE", "UPDATE")
            is_upsert = token == "ON" and tokens[at : at + 1] in (["CONFLICT"], ["DUPLICATE"])
            in_list = in_list and token not in _ENDS_A_LIST and not is_upsert
            lists_columns = in_list and token == "USING"  # of a join
            wanted = "" if lists_columns else _announced(tokens, at - 1, verb, kind, is_query)
            if wanted:
                in_list = wanted == "source" or verb in _LISTS_TABLES or token == "DELETE"
            if wanted and tokens[at : at + 1] == ["OR"]:  # SQLite's UPDATE OR REPLACE
                at += 2


def _announced(tokens: list[Token], at: int, verb: str, kind: str | None, is_query: bool) -> str:
    """Whether this keyword puts a table next: a "source" may be a function or a WITH name."""
    token = tokens[at]
    before = word_at(tokens, at - 1)
    after = tokens[at + 1] if at + 1 < len(tokens) else ""
    if before == ".":
        return ""
    match token:
        case "FROM" if before == "DELETE":
            return "target"
        case "FROM" if is_query and verb != "REVOKE":
            return "" if before == "DISTINCT" and tokens[at - 2] in ("IS", "NOT") else "source"
        case "TABLES" if before == "DROP":
            return "target"
        case "JOIN" | "STRAIGHT_JOIN":
            return "source"
        case "USING" if verb in ("DELETE", "MERGE"):
            return "source"
        case "TABLE" if verb == "TABLE" or is_query:
            return "source"
        case "TABLE" | "VIEW" | "INTO" | "REFERENCES" if before not in ("RETURNS", "GRANT"):
            return "" if before == "RETURNING" else "target"
        case "ON" if verb in ("GRANT", "REVOKE"):
            return "" if word_at(tokens, at + 1) in _OTHER_GRANT_TARGETS else "target"
        case "ON" if kind in _BELONGS_TO_A_TABLE:
            return "target"
        case "UPDATE" | "DELETE" | "INSERT" | "REPLACE" if at == 0 or verb in (
            "EXPLAIN",
            "PREPARE",
        ):
            return "target" if token == "UPDATE" or after != "FROM" else ""
    return "target" if at == 0 and verb in _TABLE_FOLLOWS_VERB else ""


def _opens_with(tokens: list[Token], at: int) -> bool:
    return (
        tokens[at - 2] != "ROWS"
        and "AS" in tokens[at + 1 : at + 4]
        and (tokens[at] != "ORDINALITY" and bool(split_with(tokens[at - 1 :])[0]))
    )


def _quoted_path(following: list[Token]) -> list[str]:
    """The parts of the name in Snowflake's `IDENTIFIER('a.b')`."""
    match following:
        case [[str() as text]] if text.startswith("'"):
            return text[1:].replace('"', "").lower().split(".")
    return []


def qualified_name(tokens: list[Token], at: int, *, dashes: bool = False) -> tuple[str, str, int]:
    """The last two parts of `a.b.c`, and the place after it. BigQuery's projects have dashes."""
    schema, name, end = "", name_of(tokens[at]), at + 1
    if word_at(tokens, end) not in (".", "-"):
        return schema, name, end
    while dashes and word_at(tokens, end) == "-":
        end += 2
    at = end if word_at(tokens, end) == "." else at + 1
    while word_at(tokens, at) == "." and (part := word_at(tokens, at + 1)):
        if part == ".":  # T-SQL's `database..table`
            name, at = "", at + 1
        else:
            schema, name, at = name, name_of(part) or part.lower(), at + 2
    return schema, name, at


def without_aliases(tables: list[Table], main: list[Token]) -> list[Table]:
    """`UPDATE u SET … FROM users u` names one table."""
    if word_at(main, 0) not in ("UPDATE", "DELETE") or "FROM" not in main[2:]:
        return tables
    sources: list[Token] = [
        one if isinstance(one, str) else [] for one in main[main.index("FROM") :]
    ]
    aliased = {table.alias: table for table in tables_in(sources, None, frozenset())}
    return [table if table.schema else aliased.get(table.name, table) for table in tables]


def changed_tables(main: list[Token], verb: str | None, kind: str | None) -> list[Table]:
    """The tables whose rows or definition a statement changes. `main` is past any WITH."""

    def named(tokens: list[Token]) -> list[Table]:
        return list(tables_in(tokens, kind, frozenset()))

    tables = named(main)
    if verb in ("DROP", "TRUNCATE"):
        return tables
    end = "SET" if verb == "UPDATE" else "FROM"
    if verb in ("UPDATE", "DELETE") and end in main and (first := named(main[: main.index(end)])):
        return without_aliases(first, main)
    if verb == "SELECT" and "INTO" in main:
        return named([verb, *takewhile(lambda token: token != "FROM", main[main.index("INTO") :])])
    is_load = verb == "COPY" and ("FROM" in main or "INTO" in main)
    return tables[:1] if verb in CHANGES_ROWS or verb in ("CREATE", "ALTER") or is_load else []
