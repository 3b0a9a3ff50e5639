"""One statement's record. A field is worked out when it is first asked for."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from scarc.rules.values import Json
from scarc.rules.views.lazy import LazyRecord
from scarc.rules.views.sql.assignments import literal_of, rows_in
from scarc.rules.views.sql.definitions import DEFINES, NAMESPACES, actions_of, object_of
from scarc.rules.views.sql.filters import is_filtered
from scarc.rules.views.sql.tables import (
    QUERIES,
    Table,
    changed_tables,
    qualified_name,
    split_with,
    tables_in,
    without_aliases,
)
from scarc.rules.views.sql.terms import Terms
from scarc.rules.views.sql.tokens import Token, name_of, word_at


class Statement:
    """A statement's tokens, in one reading."""

    def __init__(self, tokens: list[Token], defined: frozenset[str]) -> None:
        """`defined` is the names that an outer WITH defines."""
        self.tokens, self._defined = tokens, defined
        self.bodies, main = split_with(tokens)
        while main and isinstance(main[0], list):
            inner, main = split_with(main[0])
            self.bodies += inner
        self.main = main
        first = word_at(main, 0)
        self.verb = str(first) if first[:1].isalpha() else None
        self.kind = object_of(main) if self.verb in DEFINES else None
        self.created_as_temporary: frozenset[str] = frozenset()  # of its targets, by earlier ones

    def tables(self) -> list[Table]:
        return without_aliases(list(tables_in(self.tokens, self.kind, self._defined)), self.main)

    @cached_property
    def targets(self) -> list[Table]:
        return changed_tables(self.main, self.verb, self.kind)

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.tokens, self.kind)

    def says_temporary(self) -> bool:
        """Whether it is a CREATE or a DROP of a TEMPORARY TABLE."""
        if self.kind != "TABLE" or "TABLE" not in self.main:
            return False
        return word_at(self.main, self.main.index("TABLE") - 1) in ("TEMP", "TEMPORARY", "VOLATILE")

    def is_temporary(self) -> bool:
        return self.says_temporary() or (
            bool(self.targets)
            and all(
                name.startswith(("#", "@"))
                or schema == "pg_temp"
                or (not schema and name in self.created_as_temporary)
                for name, schema, _ in self.targets
            )
        )

    def columns(self) -> Iterator[str]:
        """`*` is followed by `users.*`, for each table of its own query that it stands for."""
        yield from self.terms.columns
        queries: dict[int, tuple[list[Token], set[str]]] = {}
        for qualifier, query in self.terms.stars:
            queries.setdefault(id(query), (query, set()))[1].add(qualifier)
        named = {table.name for table in self.tables()} if queries else set()
        for query, qualifiers in queries.values():
            # A subquery has stars of its own, or else names what it gives.
            own = [[] if _is_query(token) else token for token in query]
            for name, _, alias in tables_in(own, None, frozenset()):
                if name in named and not qualifiers.isdisjoint(("", name, alias or name)):
                    yield f"{name}.*"

    def schemas(self) -> Iterator[str]:
        yield from (table.schema for table in self.tables() if table.schema)
        yield from self.terms.schemas
        main = self.main
        if self.kind in NAMESPACES:
            yield from _listed(main, main.index(self.kind) + 1)
        elif self.verb == "USE":
            yield from _listed(main, 2 if word_at(main, 1) in NAMESPACES else 1)
        elif self.verb == "SET" and "SEARCH_PATH" in main:
            yield from _listed(main, main.index("SEARCH_PATH") + 2)
        elif self.verb in ("GRANT", "REVOKE", "ALTER", "SHOW") and "SCHEMA" in main:
            yield from _listed(main, main.index("SCHEMA") + 1)

    def actions(self) -> Iterable[str]:
        return actions_of(self.main) if (self.verb, self.kind) == ("ALTER", "TABLE") else ()


def _is_query(token: Token) -> bool:
    return isinstance(token, list) and word_at(token, 0) in QUERIES


def _words(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if isinstance(token, list):
            yield from _words(token)
        elif token[0].isidentifier():
            yield str(token)


def _rows(statement: Statement) -> list[Json]:
    return [
        {name: text for name, value in row.items() if (text := literal_of(value)) is not None}
        for row in rows_in(statement.main)
    ]


def _listed(tokens: list[Token], at: int) -> Iterator[str]:
    while word_at(tokens, at) in ("IF", "NOT", "EXISTS"):
        at += 1
    while name_of(word_at(tokens, at)):
        _, name, at = qualified_name(tokens, at, dashes=True)
        yield name
        if word_at(tokens, at) != ",":
            return
        at += 1


_LISTS: dict[str, Callable[[Statement], Iterable[str]]] = {
    "tables": lambda statement: [table.name for table in statement.tables()],
    "targets": lambda statement: (table.name for table in statement.targets),
    "schemas": Statement.schemas,
    "columns": Statement.columns,
    "functions": lambda statement: statement.terms.functions,
    "literals": lambda statement: statement.terms.literals,
    "actions": Statement.actions,
    "assigned": lambda statement: (name for row in rows_in(statement.main) for name in row),
    "words": lambda statement: _words(statement.tokens),
}


class Record(LazyRecord):
    """A statement's fields. Its lists hold what any of its readings names."""

    __slots__ = ("readings",)
    FIELDS = ("verb", "object", "filtered", "temporary", "rows", *_LISTS)

    def __init__(self, statement: Statement) -> None:
        super().__init__(verb=statement.verb, object=statement.kind)
        self.readings = [statement]

    def work_out(self, field: str) -> Json:
        if field == "filtered":
            return is_filtered(self.readings[0].main)
        if field == "temporary":
            return all(statement.is_temporary() for statement in self.readings)
        if field == "rows":
            return [row for one in self.readings for row in _rows(one) if row]
        values = _LISTS[field]
        return list({value: None for one in self.readings for value in values(one)})
