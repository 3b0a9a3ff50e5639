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
            "Whether the statement has a WHERE of its own.", "SQL has {} WHERE", "bool"
        ),
    },
    _reader,
    _rendering,
)
