"""Tests on one SQL statement."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import log2

from scarc.learner.candidates import allowed, syntax, text, values
from scarc.learner.candidates.candidate import KNOWN, Candidate, Place, Pool
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.causes import MISTAKES, Cause
from scarc.learner.weights import once
from scarc.rules.model import Move, Subject, Test, constant, direct_steps
from scarc.rules.notation import can_be_key
from scarc.rules.values import Json
from scarc.rules.views import text_reader

Statement = Mapping[str, Json]

_SQL = re.compile(r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*([a-zA-Z]+)(?:\s+|\s*;\s*)\S", re.DOTALL)
_SQL_KEYS = {"sql", "query", "statement", "stmt"}
_ASSIGNMENT = re.compile(r"(\w+)\s*=\s*'([^']*)'")
_SEVERAL = re.compile(r"(?:one|single|multi\w*)\W(?:sql )?(?:statement|command|quer)")
_NEED_A_WHERE = ("DELETE", "UPDATE")
_MOST_NAMES = 24
_MOST_TABLES = _MOST_ROWS = 3


def is_sql(key: str, value: Json) -> bool:
    start = _SQL.match(value[:1000]) if isinstance(value, str) else None
    if start is None or start[1].lower() not in WORDS["sql_verbs"]:
        return start is not None and key.lower() in _SQL_KEYS and start[1].isupper()
    if key.lower() in _SQL_KEYS or start[1].isupper():
        return True
    return key not in WORDS["prose_keys"] and bool(re.search(r"\b(?:from|into|table|set)\b", value))


def verb_in(pool: Pool, place: Place, word: str) -> Candidate | None:
    """The verb of a statement that a command is given."""
    verb = place.then(Move.SQL, "verb")._replace(kind="sql.verb")
    first = text_reader(Move.SQL)(word)[:1]
    return values.equal(pool, verb, first[0]["verb"]) if first else None


def draw(pool: Pool, scope: Place, statement: Statement) -> Iterator[tuple[Place, str]]:
    """It gives the literals of the rows that are written, to be tested as arguments are."""

    def field(name: str, *parents: Candidate) -> Place:
        place = scope.then(name, *([Move.EACH] if name.endswith("s") else []))
        return place._replace(kind=f"sql.{name}", parents=parents)

    def each(name: str) -> list[str]:
        return list(statement[name] or ())[:_MOST_NAMES]

    verb = statement["verb"]
    _keywords(pool, field("words"), statement)
    if Cause.SYNTAX in pool.causes:  # nothing else was read as it was meant
        is_only = pool.anchor.text.upper().count(str(verb)) == 1
        if is_only and str(verb).lower() in pool.mentions.pointed_at:
            values.equal(pool, field("verb"), verb)
        elif verb:
            place = field("verb")
            rows = partial(values.holding, place=place, values=[verb])
            pool.add(place, Test(place.subject, "==", verb), rows, once("test.equals"))
        return
    if (parent := values.equal(pool, field("verb"), verb)) and statement["object"]:
        values.equal(pool, field("object", parent), statement["object"])
        values.equal(pool, field("temporary", parent), statement["temporary"])
    for name in ("actions", "schemas", "functions"):
        for value in each(name):
            values.equal(pool, field(name), value)
    if verb in _NEED_A_WHERE and not statement["filtered"]:
        _unfiltered(pool, field("verb"), field("filtered"), verb)
    # The name of a new table is in the error whatever is wrong.
    new = each("targets") if verb == "CREATE" and statement["object"] != "INDEX" else []
    for table in [one for one in each("targets") if one not in new]:
        reads = pool.successes.count(values.holding(pool.successes, field("tables"), [table]))
        alone = once("broad.table" if reads < values.MANY_USES else "")
        if found := values.equal(pool, field("targets"), table, alone=alone):
            values.equal(pool, field("verb", found), verb)
            for name in each("assigned"):
                values.equal(pool, field("assigned", found).then(Move.EACH), name)
            for row in statement["rows"][:_MOST_ROWS]:
                for name in filter(can_be_key, list(row)[:_MOST_NAMES]):
                    kind = "argument" if pool.mentions.names_key(name) else "sql.literals"
                    yield Place(scope.subject.then("rows", name), kind, name, (found,)), row[name]
    for table in [one for one in each("tables")[:_MOST_TABLES] if one not in new]:
        is_changed = table in each("targets")
        alone = once("broad.table" if is_changed else "")
        is_among_others = len(pool.failures.column(field("tables").column).values) > 1
        if is_among_others or not pool.mentions.names(table):
            text.affixes(pool, field("tables"), table)
        if found := values.equal(pool, field("tables"), table, alone=alone):
            # If only a part of a table were refused, the rest would have worked by now.
            unused = 0 if found.successes else log2(1 + len(pool.successes.calls) / 10)
            for name in ("columns", "literals"):
                for value in each(name):
                    is_all = value == f"{table}.*"
                    cost = (("value.bits", unused), *once("value.risky" if is_all else ""))
                    if is_all or not value.endswith("*"):
                        values.equal(pool, field(name, found), value, cost)
            _assignments(pool, scope, found)


def _names_in(pool: Pool, statements: Sequence[Statement]) -> set[str]:
    """Where a parser stopped, what was read as a column may be a keyword."""
    fields = ("tables", "schemas", "functions", *(() if pool.mentions.pointed_at else ("columns",)))
    return {str(value).lower() for one in statements for f in fields for value in one[f] or ()}


def _keywords(pool: Pool, place: Place, statement: Statement) -> None:
    """Words that are no names, and that few statements need. Those that are named come first."""
    pointed = pool.mentions.pointed_at
    names = _names_in(pool, [statement]) | syntax.KEYWORDS
    found = [one.lower() for one in statement["words"] if one != statement["verb"] and one[2:]]
    found = [one for one in found if one not in names and one not in WORDS["plain_words"]]
    is_shouted = str(statement["verb"]) in pool.anchor.text  # and so are its other keywords
    named = {one for one in found if one in pointed or pool.mentions.names(one)}
    for word in sorted(found, key=lambda one: one not in named)[:_MOST_NAMES]:
        is_keyword = not is_shouted or word.upper() in pool.anchor.text
        if is_keyword and (word in named or Cause.DENIED not in pool.causes):
            pool.add(
                place,
                Test(place.subject, "==", word.upper()),
                partial(values.holding, place=place, values=[word.upper()]),
                (("test.equals", 1), ("value.bits", 0 if word in named else log2(1 + KNOWN))),
                named="value" if word in named else "",
                about="syntax",
                fits=syntax.NAMED_FITS if word in named else (),
                is_about_absence=True,
            )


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
    whole, reading = Subject(scope.subject.steps[:-1]), pool.anchor.reading
    source = str(reading.scalars(reading.arguments, direct_steps(whole))[0])
    for name, value in _ASSIGNMENT.findall(source)[:_MOST_NAMES]:
        if pool.mentions.names(value) or pool.mentions.names_key(name):
            place = Place(whole, "text", name, (table,))
            allowed.closed_after(pool, place, value, rf"\b{name}\s*=\s*'", "'")


def wording(pool: Pool, place: Place, source: str, statements: Sequence[Statement]) -> None:
    """How the text is written."""
    names = _names_in(pool, statements)
    names |= {str(one["verb"]).lower() for one in statements}
    if source.lstrip()[:2].isupper():  # and so are its other keywords
        names.update(re.findall(r"\b[a-z_]+\b", source[: text.READ_OF_A_TEXT]))
    syntax.phrases(pool, place, source, names)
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
