"""The columns, functions and literals of a statement.

Few words are reserved in every dialect, so a word is told by its place: where an operand is due, a
name is a column or a function, and elsewhere it is a keyword, a type, a table or an alias.
"""

from scarc.rules.views.sql.definitions import ACTS_ON_A_PART, TABLE_PARTS, clauses_of
from scarc.rules.views.sql.tables import QUERIES, qualified_name
from scarc.rules.views.sql.tokens import Token, is_number, name_of, word_at

_BEFORE_AN_OPERAND = frozenset(
    "SELECT WHERE AND OR NOT ON HAVING WHEN THEN ELSE CASE DISTINCT ALL IN LIKE ILIKE RETURNING "
    "QUALIFY LIMIT OFFSET DEFAULT VARIADIC SYMMETRIC BOTH LEADING TRAILING PLACING "
    "SQL_NO_CACHE SQL_CALC_FOUND_ROWS DISTINCTROW".split()
)
# These may also be the name of a column.
_BETWEEN_OPERANDS = frozenset(
    "BY SET BETWEEN ZONE ESCAPE REGEXP RLIKE GLOB MATCH DIV MOD XOR OVERLAPS OUTPUT FOR".split()
)
_NO_COLUMN = frozenset(
    "NULL TRUE FALSE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP "
    "CURRENT_USER SESSION_USER CURRENT_ROLE CURRENT_CATALOG CURRENT_SCHEMA ARRAY END AS FROM INTO "
    "WITH ORDER GROUP UNION INTERSECT EXCEPT TABLE CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK "
    "USING UNBOUNDED".split()
)
_NO_FUNCTION = frozenset(
    "EXISTS ANY SOME CAST ROW VALUES CONFLICT ROLLUP CUBE LATERAL ONLY INSERT INTERVAL".split()
)
_OPENS_A_PHRASE = {
    "PARTITION": ("BY",),
    **dict.fromkeys(("TIME", "TIMESTAMP"), ("WITH", "WITHOUT")),
    "CURRENT": ("ROW", "OF"),
    "GROUPING": ("SETS",),
    "DUPLICATE": ("KEY",),
    "CONFLICT": ("DO", "ON"),
    "SIMILAR": ("TO",),
    "MATCHED": ("THEN", "AND", "BY"),
    **dict.fromkeys(("ROWS", "RANGE", "GROUPS"), ("BETWEEN", "UNBOUNDED", "CURRENT")),
    **dict.fromkeys(("DELETE", "UPDATE"), ("CASCADE", "SET", "RESTRICT", "NO")),
}
_BEFORE_A_TABLE = frozenset({"JOIN", "STRAIGHT_JOIN", "APPLY", "LATERAL"})
_ENDS_THE_TABLES = frozenset(
    "SELECT WHERE GROUP ORDER HAVING SET RETURNING LIMIT QUALIFY VALUES UPDATE WHEN".split()
)
_TAKES_A_UNIT = frozenset({"extract", "dateadd", "datediff", "datepart", "timestampdiff"})
_UNITS = frozenset("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND".split())
_LISTS_NAMES = frozenset(
    {"DROP", "TRUNCATE", "GRANT", "REVOKE", "LOCK", "VACUUM", "ANALYZE", "WITH"}
)
_CALLS = frozenset({"CALL", "EXEC", "EXECUTE"})


class Terms:
    """What one statement names, in order."""

    def __init__(self, tokens: list[Token], kind: str | None) -> None:
        self.columns: list[str] = []
        self.functions: list[str] = []
        self.schemas: list[str] = []  # of the functions
        self.literals: list[str] = []
        self.stars: list[tuple[str, list[Token]]] = []  # each one's qualifier, and its query
        verb = word_at(tokens, 0)
        if verb == "ALTER" and kind == "TABLE":
            for clause in clauses_of(tokens):
                self._scan(*_from_its_column(clause))
        elif verb in _CALLS and name_of(word_at(tokens, 1)) and tokens[1] != "IMMEDIATE":
            schema, name, at = qualified_name(tokens, 1)
            self._add_function(schema, name)
            self._scan(tokens[at:], "operand")
        elif verb in ("SET", "SHOW", "RESET", "PRAGMA") and word_at(tokens, 1)[:1] != "@":
            self._scan(tokens, "other")
            self.columns.clear()  # these are settings
        else:
            self._scan(tokens, "other")

    def _add_function(self, schema: str, name: str) -> None:
        self.functions.append(name)
        self.schemas += [schema] if schema else []

    def _scan(self, tokens: list[Token], due: str) -> None:
        """`due` is what the first token would be: an "operand", a "table" or something "other"."""
        verb = word_at(tokens, 0)
        is_query = verb in QUERIES or verb == "FROM" or due == "table"
        after_comma = "other" if verb in _LISTS_NAMES else "table" if due == "table" else "operand"
        at, due = (
            (1, "other") if verb in QUERIES - {"SELECT", "REPLACE"} and tokens[1:] else (0, due)
        )
        while at < len(tokens):
            token, before, after = tokens[at], word_at(tokens, at - 1), word_at(tokens, at + 1)
            at += 1
            if isinstance(token, list):
                if before not in ("EXPLAIN", "WITH", "VACUUM", "OPTION"):
                    self._scan(token, "table" if due == "table" else "operand")
                due = "operand" if before in ("ON", "TOP") else "other"
            elif token[0] == "'":
                self.literals.append(token[1:])
                due = "other"
            elif is_number(token):
                self.literals.append(token)
                due = "operand" if before == "TOP" else "other"
            elif token == "-" and due == "operand" and is_number(after):
                self.literals.append("-" + after)
                at, due = at + 1, "other"
            elif token == ",":
                due = after_comma
            elif not name_of(token):
                if token == "*" and due == "operand":
                    self.columns.append("*")
                    self.stars.append(("", tokens))
                    due = "other"
                elif token == "." and name_of(after):  # a field of what came before
                    at += 1
                else:
                    is_operator = token not in ("::", "]", "?", ".") and not token[-1].isalnum()
                    due = "operand" if is_operator else "other"
            elif (
                token == "FROM"
                and (not is_query or before == "DISTINCT")
                and verb
                not in (
                    "COPY",
                    "REVOKE",
                )
            ):
                due = "operand"
            elif (
                token == "FROM"
                or token in _BEFORE_A_TABLE
                or (token, verb) in (("USING", "DELETE"), ("USING", "MERGE"))
            ):
                due = after_comma = "table"
            elif token in _BEFORE_AN_OPERAND or (due == "other" and token in _BETWEEN_OPERANDS):
                is_query = is_query or token == "SELECT"
                after_comma = (
                    "operand" if token in _ENDS_THE_TABLES or token == "BY" else after_comma
                )
                names_no_column = (
                    (token == "ON" and not is_query)
                    or (token == "FOR" and is_query)
                    or (
                        token == "NOT"
                        and (before == "IS" or after in ("BETWEEN", "EXISTS", "MATERIALIZED"))
                    )
                    or (token == "ZONE" and word_at(tokens, at - 3) != "AT")
                )
                due = "other" if names_no_column else "operand"
            elif due == "other":
                is_query = is_query or token in QUERIES
                if token in _ENDS_THE_TABLES:
                    after_comma = "operand"
                elif token in ("WINDOW", "OF", "INTO"):
                    after_comma = "other"
                if token == "UPDATE" and word_at(tokens, at + 1) == "=":  # ON DUPLICATE KEY UPDATE
                    due = "operand"
            else:
                at, due = self._name(tokens, at - 1, due), "other"

    def _name(self, tokens: list[Token], start: int, due: str) -> int:
        """Notes the name where an operand or a table is due, and gives the place after it."""
        word = word_at(tokens, start)
        schema, name, end = qualified_name(tokens, start)
        following = tokens[end] if end < len(tokens) else ""
        if word in _NO_COLUMN or following in _OPENS_A_PHRASE.get(word, ()):
            return start + 1
        if word == "TOP" and (isinstance(following, list) or is_number(following)):
            return end
        if isinstance(following, list):
            if word in _NO_FUNCTION:
                return end
            self._add_function(schema, name)
            has_unit = name in _TAKES_A_UNIT and (
                name == "extract" or word_at(following, 0) in _UNITS
            )
            is_count = following == ["*"]  # which reads no column
            self._scan([] if is_count else following[2:] if has_unit else following, "operand")
            return end + 1
        is_type = following[:1] == "'" or (word == "INTERVAL" and is_number(following))
        if due == "operand" and not is_type and following not in ("=>", ":="):
            self.columns.append(name)
            self.stars += [(schema, tokens)] if name == "*" else []
        return end


def _from_its_column(clause: list[Token]) -> tuple[list[Token], str]:
    """A clause of ALTER TABLE from the column that it is about, and what is due there."""
    if word_at(clause, 0) not in ACTS_ON_A_PART:
        return [], "other"
    if word_at(clause, 1) in TABLE_PARTS - {"COLUMN"}:
        return clause, "other"
    at = 1
    while word_at(clause, at) in ("COLUMN", "IF", "NOT", "EXISTS"):
        at += 1
    return clause[at:], "operand"
