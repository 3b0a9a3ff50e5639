"""Tests on one SQL statement."""

import re
from collections.abc import Mapping, Sequence
from math import log2

from scarc.learner.candidates import allowed, syntax, text, values
from scarc.learner.candidates.candidate import Candidate, Place, Pool
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.causes import MISTAKES, Cause
from scarc.learner.weights import once
from scarc.rules.model import Move, Subject, Test, constant, direct_steps
from scarc.rules.values import Json
from scarc.rules.views import text_reader

Statement = Mapping[str, Json]

_SQL = re.compile(r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*([a-zA-Z]+)\s+\S", re.DOTALL)
_SQL_KEYS = {"sql", "query", "statement", "stmt"}
_ASSIGNMENT = re.compile(r"(\w+)\s*=\s*'([^']*)'")
_SEVERAL = re.compile(r"(?:one|single|multi\w*)\W(?:sql )?(?:statement|command|quer)")
_NEED_A_WHERE = ("DELETE", "UPDATE")
_MOST_NAMES = 24
_MOST_TABLES = 3


def is_sql(key: str, value: Json) -> bool:
    start = _SQL.match(value[:1000]) if isinstance(value, str) else None
    if start is None or start[1].lower() not in WORDS["sql_verbs"]:
        return False
    if key.lower() in _SQL_KEYS or start[1].isupper():
        return True
    return key not in WORDS["prose_keys"] and bool(re.search(r"\b(?:from|into|table|set)\b", value))


def verb_in(pool: Pool, place: Place, word: str) -> Candidate | None:
    """The verb of a statement that a command is given."""
    verb = place.then(Move.SQL, "verb")._replace(kind="sql.verb")
    first = text_reader(Move.SQL)(word)[:1]
    return values.equal(pool, verb, first[0]["verb"]) if first else None


def draw(pool: Pool, scope: Place, statement: Statement) -> None:
    def field(name: str, *parents: Candidate) -> Place:
        place = scope.then(name, *([Move.EACH] if name.endswith("s") else []))
        return place._replace(kind=f"sql.{name}", parents=parents)

    def each(name: str) -> list[str]:
        return list(statement[name] or ())[:_MOST_NAMES]

    verb = statement["verb"]
    if Cause.SYNTAX in pool.causes:  # nothing else was read as it was meant
        is_only = pool.anchor.text.upper().count(str(verb)) == 1
        if is_only and str(verb).lower() in pool.mentions.pointed_at:
            values.equal(pool, field("verb"), verb)
        return
    if (parent := values.equal(pool, field("verb"), verb)) and statement["object"]:
        values.equal(pool, field("object", parent), statement["object"])
    for name in ("actions", "schemas", "functions"):
        for value in each(name):
            values.equal(pool, field(name), value)
    if verb in _NEED_A_WHERE and not statement["filtered"]:
        _unfiltered(pool, field("verb"), field("filtered"), verb)
    for table in each("targets"):
        reads = pool.successes.count(values.holding(pool.successes, field("tables"), [table]))
        alone = once("broad.table" if reads < values.MANY_USES else "")
        if found := values.equal(pool, field("targets"), table, alone=alone):
            values.equal(pool, field("verb", found), verb)
    for table in each("tables")[:_MOST_TABLES]:
        is_changed = table in each("targets")
        alone = once("broad.table" if is_changed else "")
        if not pool.mentions.names(table):
            text.affixes(pool, field("tables"), table)
        if found := values.equal(pool, field("tables"), table, alone=alone):
            # If only a part of a table were refused, the rest would have worked by now.
            unused = 0 if found.successes else log2(1 + len(pool.successes.calls) / 10)
            for name in ("columns", "literals"):
                for value in each(name):
                    values.equal(pool, field(name, found), value, (("value.bits", unused),))
            _assignments(pool, scope, found)


def _unfiltered(pool: Pool, verb: Place, filtered: Place, value: str) -> None:
    is_named = pool.mentions.names("where")
    both = _NEED_A_WHERE if is_named else (value,)
    if parent := values.equal(
        pool, verb, value, spellings=lambda one: both if one == value else (one,)
    ):
        pool.add(
            filtered._replace(parents=(parent,)),
            Test(filtered.subject, "==", constant(False)),
            lambda table: values.holding(table, filtered, ["false"]),
            once("test.equals", "value.risky" if is_named else ""),
            named="stated" if is_named else "",
            about="where",
            fits=[Cause.REFUSED, Cause.UNEXPLAINED],
        )


def _assignments(pool: Pool, scope: Place, table: Candidate) -> None:
    """A column that takes only some values, as an enum does."""
    whole = Subject(scope.subject.steps[:-1])
    for source in pool.anchor.reading.scalars(pool.anchor.reading.arguments, direct_steps(whole)):
        for name, value in _ASSIGNMENT.findall(str(source))[:_MOST_NAMES]:
            if pool.mentions.names(value) or pool.mentions.names_key(name):
                place = Place(whole, "text", name, (table,))
                allowed.closed_after(pool, place, value, rf"\b{name}\s*=\s*'", "'")


def wording(pool: Pool, place: Place, source: str, statements: Sequence[Statement]) -> None:
    """How the text is written."""
    fields = (
        "tables",
        "schemas",
        "functions",
        *(("columns",) if not pool.mentions.pointed_at else ()),
    )
    names = {str(value).lower() for one in statements for f in fields for value in one[f] or ()}
    names |= {str(one["verb"]).lower() for one in statements}
    if source.lstrip()[:2].isupper():  # and so are its other keywords
        names.update(re.findall(r"\b[a-z_]+\b", source[: text.READ_OF_A_TEXT]))
    syntax.keywords(pool, place, source, names)
    if statements[1:]:
        pool.add(
            place,
            Test(place.subject.then(Move.SQL, Move.LEN), ">", 1),
            lambda table: sum(span for span in table.spans if span.bit_count() > 1),
            once("test.several"),
            named="stated" if _SEVERAL.search(pool.mentions.text) else "",
            about="statements",
            fits=[*MISTAKES, Cause.UNEXPLAINED] if _SEVERAL.search(pool.mentions.text) else [],
        )
    if Cause.SYNTAX in pool.causes:
        syntax.marks(pool, place, source)
