"""The reverse of the `sql` view: texts whose statements have given fields."""

from collections.abc import Iterator

from scarc.rules.values import Json
from scarc.rules.views.sql.definitions import DEFINES, NAMESPACES
from scarc.rules.views.view import Coin, words_in

UNREADABLE_TEXT = "SELECT '"

_STATEMENTS = {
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
    actions, targets = words_in(record, "actions"), words_in(record, "targets")
    is_temporary = record.get("temporary") is True
    row = _row(record)
    verbs = words_in(record, "verb") or ["DELETE" if targets or is_temporary else "SELECT"]
    if row and verbs[0] not in ("INSERT", "REPLACE"):
        verbs = ["UPDATE"]
    verb = "ALTER" if actions else verbs[0]  # no other statement has actions
    kind = (words_in(record, "object") or ["TABLE"])[0]
    schemas = list(map(_quoted, words_in(record, "schemas")))
    starred = [name[:-2] for name in words_in(record, "columns") if name.endswith(".*")]
    tables = list(map(_quoted, dict.fromkeys([*targets, *words_in(record, "tables"), *starred])))
    terms = _terms(record)
    if verb in DEFINES and kind in NAMESPACES and schemas:
        return f"{verb} {kind} {', '.join(schemas)}"
    if not tables and (schemas or actions or is_temporary or row or (terms and verb != "SELECT")):
        tables = ["t"]
    if is_temporary and not tables[0].startswith(('"#', '"@')):
        schemas = ["pg_temp", *(schema for schema in schemas if schema != "pg_temp")]
    tables += tables[-1:] * (len(schemas) - len(tables))
    tables[: len(schemas)] = map(".".join, zip(schemas, tables, strict=False))
    where = " WHERE id = 1" if record.get("filtered") is True else ""
    if verb in DEFINES:
        return _definition(verb, kind, tables, actions, terms) + where
    if verb == "SELECT":
        sources = f" FROM {', '.join(tables)}" if tables else ""
        return f"SELECT {terms or ('*' if tables else '1')}{sources}{where}"
    text = verb
    if row and verb == "UPDATE":
        text = f"UPDATE {tables[0]} SET {', '.join(map(' = '.join, row.items()))}"
    elif row:
        text = f"{verb} INTO {tables[0]} ({', '.join(row)}) VALUES ({', '.join(row.values())})"
    elif tables:
        plain = verb.replace("{", "").replace("}", "") + " FROM {}"
        first, others = _STATEMENTS.get(verb, (plain, ", {}"))
        text = first.format(tables[0]) + (
            others.format(", ".join(tables[1:])) if tables[1:] else ""
        )
    return text + where + (f" RETURNING {terms}" if terms else "")


def _definition(verb: str, kind: str, tables: list[str], actions: list[str], terms: str) -> str:
    text = f"{verb} {kind} {', '.join(tables)}"
    if kind in ("INDEX", "TRIGGER", "POLICY") and tables and verb == "CREATE":
        text = f"{verb} {kind} x ON {tables[0]}"
    clauses = [f"{action} c" for action in actions]
    if terms:
        clauses.append(f"ADD CHECK ({terms})" if verb == "ALTER" else f"({terms})")
    return f"{text} {', '.join(clauses)}".rstrip()


def _terms(record: dict[str, Json]) -> str:
    columns = [name if name[-1:] == "*" else _quoted(name) for name in words_in(record, "columns")]
    calls = [f"{_quoted(name)}()" for name in words_in(record, "functions")]
    strings = list(map(_string, words_in(record, "literals")))
    return ", ".join(columns + calls + strings + words_in(record, "words"))


def _row(record: dict[str, Json]) -> dict[str, str]:
    """Each assigned column, with its expression."""
    rows = record.get("rows")
    found = {_quoted(name): "DEFAULT" for name in words_in(record, "assigned")}
    for row in rows if isinstance(rows, list) else [rows]:
        if isinstance(row, dict):
            found |= {_quoted(name): _string(text) for name in row for text in words_in(row, name)}
    return found


def _string(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"{}"'.format(name.replace('"', '""'))
