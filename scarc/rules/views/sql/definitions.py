"""What CREATE, ALTER and DROP are about."""

from collections.abc import Iterator

from scarc.rules.views.sql.tokens import Token, split_at, word_at

DEFINES = frozenset({"CREATE", "ALTER", "DROP"})
NAMESPACES = frozenset({"SCHEMA", "DATABASE", "KEYSPACE"})
OBJECTS = frozenset(
    "TABLE INDEX VIEW SCHEMA DATABASE SEQUENCE FUNCTION PROCEDURE PROC TRIGGER TYPE ROLE USER "
    "EXTENSION RULE POLICY DOMAIN EVENT".split()
)
# What ALTER TABLE adds or drops. Any other word there is the name of a column.
TABLE_PARTS = frozenset(
    "COLUMN CONSTRAINT INDEX KEY PRIMARY FOREIGN UNIQUE CHECK PARTITION SUBPARTITION FULLTEXT "
    "SPATIAL EXCLUDE DEFAULT PERIOD CLUSTERING PROJECTION TO AS".split()
)
ACTS_ON_A_PART = frozenset({"ADD", "DROP", "ALTER", "MODIFY", "CHANGE", "RENAME", "TRUNCATE"})

_MODIFIERS = frozenset(
    "OR REPLACE ALTER TEMP TEMPORARY GLOBAL LOCAL UNLOGGED UNIQUE MATERIALIZED RECURSIVE FOREIGN "
    "VIRTUAL EXTERNAL TRANSIENT CONSTRAINT CLUSTERED NONCLUSTERED FULLTEXT SPATIAL ONLINE IGNORE "
    "TRUSTED PROCEDURAL".split()
)
_BEFORE_THE_ACTIONS = frozenset({"TABLE", "IF", "EXISTS", "ONLY", ".", "-"})
# Snowflake's `DROP ROW ACCESS POLICY` and its like: the first word alone could be a column.
_SETTINGS = frozenset({"ACCESS", "ROW", "OPTIMIZATION", "POLICY", "VERSIONING", "METRIC"})


def object_of(tokens: list[Token]) -> str | None:
    """The kind of thing that a CREATE, ALTER or DROP names."""
    words = [token for token in tokens[1:16] if isinstance(token, str) and token not in _MODIFIERS]
    if words[1:2] == ["="]:  # MySQL's DEFINER = … and ALGORITHM = …
        words = [word for word in words if word in OBJECTS]
    if not words or not words[0][0].isalpha():
        return None
    # Dialects keep adding kinds: ICEBERG TABLE, DYNAMIC TABLE, SECURE VIEW.
    if words[1:2] in (["TABLE"], ["VIEW"]) and words[0] not in ("TABLE", *NAMESPACES):
        return words[1]
    if words[:2] == ["TABLE", "FUNCTION"] and words[2:]:
        return "FUNCTION"
    return "TABLE" if words[0] == "TABLES" else str(words[0])


def clauses_of(alter_table: list[Token]) -> list[list[Token]]:
    """Each thing that an ALTER TABLE does."""
    at = alter_table.index("TABLE") if "TABLE" in alter_table else len(alter_table)
    while at < len(alter_table) and (
        word_at(alter_table, at) in _BEFORE_THE_ACTIONS
        or word_at(alter_table, at - 1) in _BEFORE_THE_ACTIONS
        or alter_table[at] == "*"
    ):
        at += 1
    if alter_table[at : at + 2] == ["ON", "CLUSTER"]:
        at += 3
    elif word_at(alter_table, at) == "WITH":  # T-SQL's WITH NOCHECK
        at += 2
    return [clause for clause in split_at(alter_table[at:], ",") if clause]


def actions_of(alter_table: list[Token]) -> Iterator[str]:
    verb = ""
    for clause in clauses_of(alter_table):
        first, part = word_at(clause, 0), word_at(clause, 1)
        if first in ACTS_ON_A_PART:
            verb = first
            if part == "IF" and isinstance(clause[-1], list):  # Hive's IF EXISTS PARTITION (…)
                part = word_at(clause, len(clause) - 2)
            is_column = part not in TABLE_PARTS and word_at(clause, 2) not in _SETTINGS
            yield first if part in ("TO", "AS") else f"{first} {'COLUMN' if is_column else part}"
        elif verb and first in ("COLUMN", "CONSTRAINT"):  # T-SQL's DROP CONSTRAINT a, COLUMN b
            yield f"{verb} {first}"
        elif first.isalpha() and (
            not verb or (part and first in ("SET", "OWNER", "ENABLE", "DISABLE"))
        ):
            yield str(first)
