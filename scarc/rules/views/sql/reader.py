"""The `sql` view: every statement that a text would run, in any dialect's reading of it."""

from collections.abc import Iterator

from scarc.rules.limits import MAX_DEPTH, LimitExceeded
from scarc.rules.values import Json, Undecided
from scarc.rules.views.sql.tables import CHANGES_ROWS, split_with, tables_in
from scarc.rules.views.sql.tokens import Token, readings

UNREADABLE = Undecided("the SQL has an unclosed quote or comment")

_DEFINES = frozenset({"CREATE", "ALTER", "DROP"})
_CHANGES = CHANGES_ROWS | _DEFINES | {"TRUNCATE", "GRANT", "REVOKE", "COPY", "REFRESH", "RENAME"}
_OBJECTS = frozenset(
    "TABLE INDEX VIEW SCHEMA DATABASE SEQUENCE FUNCTION PROCEDURE TRIGGER TYPE ROLE USER "
    "EXTENSION RULE POLICY DOMAIN EVENT".split()
)
_MODIFIERS = frozenset(
    "OR REPLACE ALTER TEMP TEMPORARY GLOBAL LOCAL UNLOGGED UNIQUE MATERIALIZED RECURSIVE FOREIGN "
    "VIRTUAL EXTERNAL TRANSIENT CONSTRAINT CLUSTERED NONCLUSTERED FULLTEXT SPATIAL ONLINE IGNORE "
    "TRUSTED PROCEDURAL".split()
)
_OPENS_A_BLOCK = frozenset({"BEGIN", "THEN", "ELSE", "LOOP"})


def read_sql(text: str) -> Json:
    found = _read(text, 0, is_program=False)
    return UNREADABLE if found is None else found


def _read(text: str, depth: int, *, is_program: bool) -> list[Json] | None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"SQL is nested past the limit of {MAX_DEPTH} levels")
    describe = _changes_in_program if is_program else _described
    found: list[Json] | None = None
    for reading in readings(text):
        statements = [statement for tokens in reading for statement in describe(tokens, depth)]
        if found is None:
            found = statements
        else:
            known = set(map(repr, found))
            found += [statement for statement in statements if repr(statement) not in known]
    return found


def _described(
    tokens: list[Token], depth: int, defined: frozenset[str] = frozenset()
) -> Iterator[Json]:
    bodies, main = split_with(tokens)
    while main and isinstance(main[0], list):
        inner, main = split_with(main[0])
        bodies += inner
    verb = main[0] if main and isinstance(main[0], str) and main[0][0].isalpha() else None
    kind = _object(main) if verb in _DEFINES else None
    yield {
        "verb": verb,
        "object": kind,
        "tables": list(dict.fromkeys(tables_in(tokens, kind, defined))),
        "filtered": "WHERE" in main,
    }
    for name, body in bodies:
        yield from _changes(body, depth, defined)
        defined |= {name}
    if verb == "EXPLAIN":
        yield from _analyzed(main, depth)
    elif verb == "DO":
        for token in main:
            if isinstance(token, str) and token.startswith("'"):
                inside = _read(token[1:], depth + 1, is_program=True)
                yield from [UNREADABLE] if inside is None else inside
    elif verb in ("BEGIN", "IF"):
        yield from _changes_in_program(main, depth)
    elif verb == "COPY" and main[1:] and isinstance(main[1], list):
        yield from _changes(main[1], depth)
    elif verb == "CREATE" and kind == "TABLE" and "WITH" in main:
        for _, body in split_with(main[main.index("WITH") :])[0]:
            yield from _changes(body, depth)


def _changes(
    tokens: list[Token], depth: int, defined: frozenset[str] = frozenset()
) -> Iterator[Json]:
    for statement in _described(tokens, depth, defined):
        if statement is UNREADABLE or statement["verb"] in _CHANGES:
            yield statement


def _analyzed(tokens: list[Token], depth: int) -> Iterator[Json]:
    """What EXPLAIN runs for real."""
    options: list[Token] = []
    for at, token in enumerate(tokens):
        if isinstance(token, list):
            options += token
        elif token in _CHANGES or token in ("WITH", "SELECT"):
            pairs = zip(options, [*options[1:], ""], strict=True)
            if any(
                a in ("ANALYZE", "ANALYSE") and b not in ("FALSE", "OFF", "0") for a, b in pairs
            ):
                yield from _changes(tokens[at:], depth)
            return
        else:
            options.append(token)


def _changes_in_program(tokens: list[Token], depth: int) -> Iterator[Json]:
    """The statement that follows a procedural language's IF … THEN, LOOP and the like."""
    before: Token = "BEGIN"
    for at, token in enumerate(tokens):
        starts = isinstance(before, list) or before in _OPENS_A_BLOCK or before == "IN"
        if starts and isinstance(token, str):
            is_function = token == "REPLACE" and "INTO" not in tokens[at + 1 : at + 3]
            if (token in _CHANGES or token == "WITH") and not is_function:
                yield from _changes(tokens[at:], depth)
                return
            if token == "EXECUTE":
                yield from _executed(tokens[at + 1 :], depth)
                return
        before = token


def _executed(tokens: list[Token], depth: int) -> Iterator[Json]:
    """`EXECUTE 'DROP TABLE ' || name` shows its verb in its first string."""
    for token in tokens:
        if isinstance(token, list):
            yield from _executed(token, depth)
            return
        if token.startswith("'"):
            yield from _read(token[1:], depth + 1, is_program=True) or []
            return


def _object(tokens: list[Token]) -> str | None:
    words = [token for token in tokens[1:16] if isinstance(token, str) and token not in _MODIFIERS]
    if words[1:2] == ["="]:  # MySQL's DEFINER = … and ALGORITHM = …
        words = [word for word in words if word in _OBJECTS]
    if not words or not words[0][0].isalpha():
        return None
    return "TABLE" if words[0] == "TABLES" else words[0]
