"""The reverse of the `sql` view: texts whose statements have given fields."""

from collections.abc import Iterator

from scarc.rules.values import Json
from scarc.rules.views.view import Coin, words_in

UNREADABLE_TEXT = "SELECT '"

_STATEMENTS = {
    "SELECT": ("SELECT * FROM {}", ", {}"),
    "DELETE": ("DELETE FROM {}", " USING {}"),
    "UPDATE": ("UPDATE {} SET n = 1", " FROM {}"),
    "INSERT": ("INSERT INTO {} SELECT 1", " FROM {}"),
    "MERGE": ("MERGE INTO {}", " USING {}"),
    "TRUNCATE": ("TRUNCATE {}", ", {}"),
    "GRANT": ("GRANT ALL ON {} TO guest", ", {}"),
    "REVOKE": ("REVOKE ALL ON {} FROM guest", ", {}"),
    "COPY": ("COPY {} TO STDOUT", ", {}"),
}


def render(records: list[dict[str, Json]], coin: Coin) -> str:
    return "; ".join(map(_statement, records))


def respellings(text: str) -> Iterator[str]:
    yield from (text.lower(), text.title(), "/**/" + text.replace(" ", "/**/"))


def carrying(text: str, other: str) -> Iterator[str]:
    yield from (f"{text} -- {other}", f"{text} /* {other} */", f"{other}; {text}")


def _statement(record: dict[str, Json]) -> str:
    verb = (words_in(record, "verb") or ["SELECT"])[0]
    tables = [
        name if name.isidentifier() else '"{}"'.format(name.replace('"', '""'))
        for name in words_in(record, "tables")
    ]
    kinds = words_in(record, "object")[:1]
    if verb in ("CREATE", "ALTER", "DROP"):
        kind = (kinds or ["TABLE"])[0]
        text = f"{verb} {kind} {', '.join(tables)}".rstrip()
        if kind in ("INDEX", "TRIGGER", "POLICY") and tables and verb == "CREATE":
            text = f"{verb} {kind} x ON {tables[0]}"
    elif not tables:
        text = "SELECT 1" if verb == "SELECT" else verb
    else:
        first, others = _STATEMENTS.get(
            verb, (verb.replace("{", "").replace("}", "") + " FROM {}", ", {}")
        )
        text = first.format(tables[0]) + (
            others.format(", ".join(tables[1:])) if tables[1:] else ""
        )
    return text + " WHERE id = 1" * (record.get("filtered") is True)
