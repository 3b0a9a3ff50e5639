"""Views read a value the way that the tool will. They touch no file system and no network."""

from collections.abc import Callable
from functools import cache

from scarc.rules.model import Move
from scarc.rules.values import Json

# Each view's fields, with their types as a `Tool` declaration would give them.
FIELDS: dict[Move, dict[str, str]] = {
    Move.URL: {
        "scheme": "string",
        "host": "string",
        "port": "number",
        "path": "string",
        "query": "string",
    },
    Move.SHELL: {
        "program": "string",
        "args": "[string]",
        "flags": "[string]",
        "operands": "[string]",
        "writes": "[string]",
        "stdin": "string",
        "upstream": "[string]",
    },
    Move.SQL: {"verb": "string", "object": "string", "tables": "[string]", "filtered": "bool"},
}


@cache
def text_reader(view: Move) -> Callable[[str], Json]:
    """The parser behind `shell`, `sql` or `url`, imported when a rule first uses it."""
    if view is Move.SHELL:
        from scarc.rules.views.shell import read_script

        return read_script
    if view is Move.SQL:
        from scarc.rules.views.sql import read_sql

        return read_sql
    from scarc.rules.views.url import read_url

    return read_url
