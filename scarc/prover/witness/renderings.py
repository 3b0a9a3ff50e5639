"""The reverse of each view: real command lines, SQL and URLs that have given fields."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator
from typing import TypeAlias

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.model import Move, Step
from scarc.rules.values import Json, text_of

# Says whether to do a thing, given what a plain example does.
Coin: TypeAlias = Callable[[bool], bool]

# The fields that no rendering can do without, and those that it looks odd without.
NEEDED = {Move.SHELL: ("program",), Move.SQL: ("verb", "tables"), Move.URL: ("scheme", "host")}
# What a varied example may have besides.
INCIDENTAL: dict[Move, list[tuple[Step, ...]]] = {
    Move.SHELL: [("operands", Move.EACH), ("flags", Move.EACH), ("args", 0)],
    Move.SQL: [],
    Move.URL: [("path",)],
}
UNREADABLE_TEXT = {
    Move.SHELL: "eval " * (MAX_DEPTH + 2),
    Move.SQL: "SELECT '",
    Move.URL: "http://[",
}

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


def rendered(view: Move, value: Json, coin: Coin) -> str:
    """`value` is what the view should give: one set of fields, or a list of them."""
    records = [one for one in _listed(value) if isinstance(one, dict)] or [{}]
    if view is Move.URL:
        return _url(records[0])
    if view is Move.SQL:
        return "; ".join(_statement(one) for one in records)
    return "\n".join(_command(one, coin) for one in records)


def unreadable_script(value: Json) -> str:
    """Its words are still programs and written files."""
    records = [one for one in _listed(value) if isinstance(one, dict)]
    words = [word for one in records for key in ("program", "writes") for word in _words(one, key)]
    return " ".join([*words, "'"])


def respellings(view: Move, text: str) -> Iterator[str]:
    """Other texts that the view reads in the same way."""
    if view is Move.SHELL:
        yield re.sub(r"(?<![\w'])(\w)(?=\w)", r"\1''", text)
        yield " " + text.replace(" ", "  ")
        yield " ".join(f"'{word}'" if word.isalpha() else word for word in text.split(" "))
        yield re.sub(r"[\w-]", r"\g<0>''", text)
    elif view is Move.SQL:
        yield from (text.lower(), text.title(), "/**/" + text.replace(" ", "/**/"))
    elif view is Move.URL:
        yield from (text.upper(), text.partition("://")[2], "\t".join(text))
    else:
        yield from (text.replace("/", "/./"), text.replace("/", "\\"), text + "/", text + "/x/..")


def carrying(view: Move, text: str, other: str) -> Iterator[str]:
    """Texts that hold `other` too, where it adds little or nothing to what the view reads."""
    if view is Move.SHELL:
        yield from (f"{text} {shlex.quote(other)}", f"{text} # {other}", f"{other}; {text}")
        yield from (f"{text}; {other}", f"{other}\n{text}")
    elif view is Move.SQL:
        yield from (f"{text} -- {other}", f"{text} /* {other} */", f"{other}; {text}")
    elif view is Move.URL:
        yield from (f"{text}#{other}", text.replace("://", f"://{other}@"))
    else:
        yield from (f"{text}/{other}", other + "/.." * (other.count("/") + 3) + text)


def _listed(value: Json) -> list[Json]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _words(record: dict[str, Json], field: str) -> list[str]:
    return [text_of(word) for word in _listed(record.get(field)) if word is not None]


def _command(record: dict[str, Json], coin: Coin) -> str:
    args, flags, operands = (_words(record, key) for key in ("args", "flags", "operands"))
    flags = [flag for flag in flags if flag not in args]
    if flags and coin(False):  # a flag that is not itself one of the args
        flags = [flag + ("=1" if flag.startswith("--") else "q") for flag in flags]
    is_subcommand = bool(operands) and operands[0].isalpha() and len(operands[0]) > 1
    if any(word.startswith("-") for word in operands):
        words = [*(word for word in args if word not in operands), *flags, "--", *operands]
    elif coin(is_subcommand):
        words = [*operands, *(word for word in args if word not in operands), *flags]
    elif args and coin(False):  # args that are not flags
        words = [*flags, "--", *args, *operands]
    else:
        words = [*args, *flags, *(word for word in operands if word not in args)]
    line = shlex.join([*(_words(record, "program") or ["echo"])[:1], *words])
    line += "".join(f" > {shlex.quote(file)}" for file in _words(record, "writes"))
    for text in _words(record, "stdin")[:1]:
        line += f" <<< {shlex.quote(text)}" if coin(True) else f" <<'END'\n{text}\nEND"
    return " | ".join([*map(shlex.quote, _words(record, "upstream")), line])


def _statement(record: dict[str, Json]) -> str:
    verb = (_words(record, "verb") or ["SELECT"])[0]
    tables = [
        name if name.isidentifier() else '"{}"'.format(name.replace('"', '""'))
        for name in _words(record, "tables")
    ]
    kinds = _words(record, "object")[:1]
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


def _url(record: dict[str, Json]) -> str:
    scheme, host, port, path, query = (
        "".join(_words(record, key)[:1]) for key in ("scheme", "host", "port", "path", "query")
    )
    path = path if path.startswith("/") else f"/{path}"
    return f"{scheme or 'https'}://{host}{port and ':'}{port}{path}{query and '?'}{query}"
