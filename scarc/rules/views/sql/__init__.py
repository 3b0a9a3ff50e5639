"""The `sql` view: the statements of a text."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.rules.values import Json
from scarc.rules.views.view import Field, View

if TYPE_CHECKING:
    from scarc.rules.views.view import Rendering


def _reader() -> Callable[[str], Json]:
    from scarc.rules.views.sql.reader import read_sql

    return read_sql


def _rendering() -> Rendering:
    from scarc.rules.views.sql import rendering

    return rendering


def _names(about: str, noun: str, *fillers: str) -> Field:
    return Field(
        f"{about} In lower case, without quotes.",
        noun,
        is_list=True,
        shape="^[^A-Z]*$",
        case=str.lower,
        fillers=fillers,
        level=2,
    )


SQL = View(
    "The statements in a text. Strings and comments are data.",
    "records",
    {
        "verb": Field(
            "`SELECT`, `DROP` and so on, in upper case, looking past `WITH`.",
            "SQL verb",
            shape="^[^a-z]*$",
            case=str.upper,
            never=(" ", "a verb is one word", 'test the rest apart: `.object == "TABLE"`'),
            fillers=("SELECT", "DROP", "UPDATE"),
            in_examples="always",
        ),
        "object": Field(
            "`TABLE`, `INDEX` and so on, for CREATE, ALTER and DROP.",
            "SQL object",
            shape="^[^a-z]*$",
            case=str.upper,
            only_where=("verb", ("DROP", "CREATE", "ALTER")),
            fillers=("TABLE", "INDEX", "VIEW"),
        ),
        "tables": Field(
            "In lower case, without schema or quotes.",
            "SQL table",
            is_list=True,
            shape="^[^A-Z]*$",
            case=str.lower,
            fillers=("t", "u", "items"),
            in_examples="usually",
        ),
        "filtered": Field(
            "Whether a WHERE of its own narrows it. One that is always true does not.",
            "SQL has {} WHERE",
            "bool",
        ),
        "targets": _names("The tables that it changes.", "changed SQL table", "t", "u"),
        "temporary": Field(
            "Whether it changes tables, and only temporary ones.",
            "SQL has {} temporary target",
            "bool",
            level=2,
        ),
        "schemas": _names(
            "The schemas of its tables and functions, and a schema or database that it is about.",
            "SQL schema",
            "public",
            "app",
        ),
        "columns": _names(
            "The columns that it names. `*` gives `TABLE.*` too.",
            "SQL column",
            "id",
            "name",
        ),
        "functions": _names("The functions and procedures that it calls.", "SQL function", "abs"),
        "literals": Field(
            "Its strings, without quotes, and its numbers.",
            "SQL literal",
            is_list=True,
            fillers=("a", "1"),
            level=2,
        ),
        "assigned": _names("The columns that it gives a value.", "assigned SQL column", "id", "n"),
        "rows": Field(
            "Each row that it writes, with the literal that it gives each column: `.rows.price`.",
            "SQL row",
            "any",
            is_list=True,
            level=2,
        ),
        "words": Field(
            "Its keywords and unquoted names, in upper case.",
            "SQL word",
            is_list=True,
            shape="^[^a-z]*$",
            case=str.upper,
            fillers=("SELECT", "X"),
            level=2,
        ),
        "actions": Field(
            "What an ALTER TABLE does: `ADD COLUMN`, `DROP COLUMN`, `DROP PARTITION` and so on.",
            "SQL action",
            is_list=True,
            shape="^[^a-z]*$",
            case=str.upper,
            only_where=("verb", ("ALTER",)),
            fillers=("ADD COLUMN", "DROP COLUMN"),
            level=2,
        ),
    },
    _reader,
    _rendering,
)
