"""The `sql` view: every statement that a text would run, in any dialect's reading of it."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from scarc.rules.limits import MAX_DEPTH, MAX_REREADING, LimitExceeded
from scarc.rules.values import Json, Undecided
from scarc.rules.views.sql.boundaries import statements_in
from scarc.rules.views.sql.definitions import DEFINES
from scarc.rules.views.sql.dynamic import EXECUTES, Variables
from scarc.rules.views.sql.statement import Record, Statement
from scarc.rules.views.sql.tables import CHANGES_ROWS, split_with
from scarc.rules.views.sql.tokens import Token, readings, word_at

UNREADABLE = Undecided("the SQL has an unclosed quote or comment")

_CHANGES = CHANGES_ROWS | DEFINES | {"TRUNCATE", "GRANT", "REVOKE", "COPY", "REFRESH", "RENAME"}
# A client's word may hold its option too: `--command=DROP …` or `-eDROP …`.
_CLIENT_OPTION = re.compile(r"--(?:command|execute|query|sql)=|-[ceqQ]=?")
_Found: TypeAlias = Record | Undecided


def read_sql(text: str) -> Json:
    if option := _CLIENT_OPTION.match(text):
        text = text[option.end() :]
    found = _Reader(text).read(text, 0)
    return UNREADABLE if found is None else found


class _Reader:
    """Reads one text, and the texts inside it that it runs."""

    def __init__(self, text: str) -> None:
        self._allowance = MAX_REREADING * len(text) + 10_000

    def _spend(self, text: str) -> str:
        self._allowance -= len(text)
        if self._allowance < 0:
            raise LimitExceeded(f"SQL runs text past the limit of {MAX_REREADING} times its length")
        return text

    def read(self, text: str, depth: int) -> list[_Found] | None:
        if depth > MAX_DEPTH:
            raise LimitExceeded(f"SQL is nested past the limit of {MAX_DEPTH} levels")
        found: list[_Found] | None = None
        seen: list[list[list[Token]]] = []
        for pieces in readings(self._spend(text)):
            if pieces not in seen:
                seen.append(pieces)
                records = list(self._program(list(statements_in(pieces)), depth))
                found = records if found is None else _merged(found, records)
        return found

    def _program(self, statements: list[list[Token]], depth: int) -> Iterator[_Found]:
        executes = any(word_at(tokens, 0) in EXECUTES for tokens in statements)
        variables = Variables(self._spend) if executes else None
        temporary: set[str] = set()
        for tokens in statements:
            statement = Statement(tokens, frozenset())
            if len(statements) > 1:
                _follow_temporary_tables(statement, temporary)
            yield from self._described(statement, depth)
            if variables and statement.verb in EXECUTES:
                yield from _changes(self.read(variables.text_run_by(tokens), depth + 1) or [])
            elif variables:
                variables.assign(tokens)

    def _described(
        self, statement: Statement, depth: int, defined: frozenset[str] = frozenset()
    ) -> Iterator[_Found]:
        """The statement, and those inside it that change something."""
        yield Record(statement)
        for name, body in statement.bodies:
            yield from _changes(self._described(Statement(body, defined), depth, defined))
            defined |= {name}
        for tokens in _held_by(statement):
            yield from _changes(self._described(Statement(tokens, frozenset()), depth))
        if statement.verb == "DO":
            for token in statement.main:
                if isinstance(token, str) and token.startswith("'"):
                    inside = self.read(token[1:], depth + 1)
                    yield from [UNREADABLE] if inside is None else _changes(inside)


def _changes(found: Iterable[_Found]) -> Iterator[_Found]:
    return (one for one in found if isinstance(one, Undecided) or one["verb"] in _CHANGES)


def _held_by(statement: Statement) -> list[list[Token]]:
    """The statements that this one runs, other than those of a leading WITH."""
    verb, main = statement.verb, statement.main
    if verb == "EXPLAIN":
        return _analyzed(main)
    if verb == "COPY" and main[1:] and isinstance(main[1], list):
        return [main[1]]
    if verb == "PREPARE" and "AS" in main:
        return [main[main.index("AS") + 1 :]]
    if verb == "CREATE" and statement.kind == "TABLE" and "WITH" in main:
        return [body for _, body in split_with(main[main.index("WITH") :])[0]]
    return []


def _analyzed(tokens: list[Token]) -> list[list[Token]]:
    """What EXPLAIN runs for real."""
    options: list[Token] = []
    for at, token in enumerate(tokens):
        if isinstance(token, list):
            options += token
        elif token in _CHANGES or token in ("WITH", "SELECT"):
            pairs = zip(options, [*options[1:], ""], strict=True)
            runs = any(
                a in ("ANALYZE", "ANALYSE") and b not in ("FALSE", "OFF", "0") for a, b in pairs
            )
            return [tokens[at:]] if runs else []
        else:
            options.append(token)
    return []


def _follow_temporary_tables(statement: Statement, temporary: set[str]) -> None:
    """Keeps `temporary` to the tables that the text has created as such, and not yet dropped."""
    if temporary:
        names = frozenset(table.name for table in statement.targets)
        statement.created_as_temporary = names & temporary
        if statement.verb in ("DROP", "ALTER"):
            temporary -= names
        elif statement.verb == "ROLLBACK":
            temporary.clear()
    if statement.verb == "CREATE" and statement.says_temporary() and "DROP" not in statement.main:
        temporary.update(table.name for table in statement.targets)


def _merged(found: list[_Found], others: list[_Found]) -> list[_Found]:
    """Adds another reading. A statement that does the same to the same tables is listed once."""

    def outline(one: _Found) -> str:
        if isinstance(one, Undecided):
            return ""
        return repr([one[field] for field in ("verb", "object", "tables", "filtered")])

    known = {outline(one): one for one in found}
    texts = {repr(one.readings[0].tokens) for one in found if isinstance(one, Record)}
    for one in others:
        same = known.get(outline(one))
        if same is None:
            found.append(one)
        elif isinstance(same, Record) and isinstance(one, Record):
            same.readings += [new for new in one.readings if repr(new.tokens) not in texts]
    return found
