"""Tests on a text: its value, its parts, and how it differs from the texts that worked."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import log2

from scarc.learner.candidates.candidate import KNOWN, Candidate, Place, Pool
from scarc.learner.candidates.knowledge import FAMILIES, WORDS
from scarc.learner.candidates.table import Keys, Rows, Table
from scarc.learner.failures.causes import Cause
from scarc.learner.weights import Features, once
from scarc.rules.model import Not, Predicate, Subject, Test, all_of, constant
from scarc.rules.patterns import PatternError, escape, searcher
from scarc.rules.values import Json, text_of
from scarc.secrets.scrub import scrub

LONGEST_VALUE = 80
_MOST_LISTED = 12
_CALLS_A_VALUE = 8  # with fewer, a list of what worked is likely to be incomplete
_MOST_WORDS = 24
_READ_OF_A_TEXT = 4000
_PARTICULAR = re.compile(r"\d\d|[\s/@]|^\d")
_CLASSES = {"a-z": str.islower, "A-Z": str.isupper, "0-9": str.isdigit}
_CHARACTERS = (r"\s", "[a-z]{3}", "[A-Z]", r"[^\x00-\x7f]", r"[*?]", "^$")
_RISKY = WORDS["risky_values"] | WORDS["risky_verbs"] | WORDS["guarded_names"]
_BY_NAME = (Cause.UNSUPPORTED, Cause.MISSING, Cause.INVALID)


def one_of(subject: Subject, values: Sequence[Json]) -> Test:
    constants = tuple(map(constant, values))
    return Test(subject, "in", constants) if values[1:] else Test(subject, "==", constants[0])


def holding(table: Table, place: Place, values: Sequence[str], keys: Keys | None = None) -> Rows:
    index, rows = table.index(place.column, keys), 0
    for value in values:
        rows |= index.get(value, 0)
    return rows


def equal(
    pool: Pool, place: Place, value: Json, extra: Features = (), also: Sequence[str] = ()
) -> Candidate | None:
    """The value, or any of its spellings in `also`. It draws the lists that hold the value too."""
    text, mentions = text_of(value), pool.mentions
    if len(text) > LONGEST_VALUE:
        return None
    is_particular = not isinstance(value, bool) and bool(_PARTICULAR.search(text))
    is_named = mentions.names(text) or ("shell" not in place.kind and text == mentions.speaker)
    named = ("echo" if is_particular else "value") if is_named else ""
    fits = [*_BY_NAME[: 2 if is_particular else 3]] if named else []
    if place.kind == "shell.program":  # which an error names whatever is wrong
        fits = []
    if not is_particular:
        is_key_named = bool(place.key) and mentions.names_key(place.key)
        fits += [Cause.UNEXPLAINED, *([Cause.UNSUPPORTED] if is_key_named else [])]
    fits += [Cause.SYNTAX] if named == "value" else []
    if place.kind == "shell.program" and not named and text.lower() == mentions.speaker:
        named = "speaker"
    features = extra + once("test.equals", "value.particular" if is_particular else "")
    if place.kind != "shell.program" and text.lower() in _RISKY:
        features += once("value.risky")
    rare = pool.rare(place)

    def add(values: Sequence[Json], features: Features, named: str) -> Candidate | None:
        texts = list(map(text_of, values))
        return pool.add(
            place,
            one_of(place.subject, values),
            lambda table: holding(table, place, texts),
            features,
            rare=rare,
            named=named,
            about=text,
            fits=fits,
        )

    for values, cue in FAMILIES:
        if text in values:
            is_cued = cue.search(mentions.text)
            add(
                values,
                (*extra, ("test.equals", 1), ("test.family", log2(len(values)))),
                "stated" if is_cued else "",
            )
    for weight, others in _also_refused(pool, place, is_named=bool(named)).items():
        if isinstance(value, str) and (further := len(others - {text})):
            paid = min(further, _MOST_LISTED)  # past these, "whatever the error names" is shorter
            cost = (weight, paid), ("value.bits", paid * log2(1 + min(rare, KNOWN)))
            if listed := add(sorted({text, *others}), features + cost, named):
                listed.values = further + 1
    return add(also or [value], features, named)


def _also_refused(pool: Pool, place: Place, *, is_named: bool) -> dict[str, set[str]]:
    """The values of the other failures: those that their errors name, and all if they are few."""
    successes, failures = pool.within(place)
    column = pool.failures.column(place.column).values
    values = {v: rows & failures for v, rows in column.items() if len(v) <= LONGEST_VALUE}
    found: dict[str, set[str]] = {}
    if {Cause.MISSING, Cause.NO_PROGRAM} & {
        *pool.causes
    }:  # each name that is missing needs evidence of its own
        return found
    if is_named:
        worked = pool.successes.column(place.column).values
        found["test.further_named"] = {
            value
            for value, rows in values.items()
            if not worked.get(value, 0) & successes
            and any(pool.all_mentions[n].names(value) for n in pool.failures.numbers(rows))
        }
    if len(few := {value for value, rows in values.items() if rows}) <= _MOST_LISTED:
        found["test.further"] = few
    return found


def part(
    pool: Pool, place: Place, whole: str, keys: Keys, key: str, test: Predicate, kind: str
) -> None:
    """A test that holds for the values of which `key` is one of the `keys`."""
    bare = key.rstrip("/:_-. ").lstrip("@_-") or key
    is_named = len(bare) > 1 and (pool.mentions.names(bare) or pool.mentions.names(bare + "/"))
    if kind == "word":
        is_named = is_named or bare.rpartition(" ")[2] in pool.mentions.pointed_at(whole)
    elif kind != "equals" and whole.endswith(bare) and len(bare) > len(whole) / 2:
        is_named = False  # errors repeat what they were given, whatever is wrong with it
    is_about = is_named or pool.mentions.repeats(whole) or key[-1] in pool.mentions.quoted
    fits = [Cause.SYNTAX, Cause.UNSUPPORTED] if kind in ("word", "slip") else []
    fits += [Cause.MISSING] if kind in ("file", "segment") else []
    fits += [Cause.UNEXPLAINED] if is_named and place.kind == "argument" else []
    is_risky = bare.lower() in _RISKY or (
        key[0] == "/" and posixpath.basename(key) in WORDS["guarded_names"]
    )
    is_particular = len(re.findall(r"\d", key)) > 3
    pool.add(
        place,
        test,
        lambda table: holding(table, place, [key], keys),
        once(
            f"test.{kind}",
            "value.risky" if is_risky else "",
            "value.particular" if is_particular else "",
        ),
        rare=pool.rare(place, keys),
        named="value" if is_named else "echo" if is_about else "",
        about=whole if len(whole) <= LONGEST_VALUE else key,
        fits=fits,
    )


def affixes(pool: Pool, place: Place, text: str) -> None:
    if len(text) > 2 * LONGEST_VALUE:
        return
    for key in _prefixes(text):
        star = "**" if "/" in text or not key[-1].isalpha() else "*"
        part(pool, place, text, _prefixes, key, Test(place.subject, "like", key + star), "prefix")
    for key in _namespaces(text):
        test = Test(place.subject, "matches", f"(^|[:/]){escape(key)}")
        part(pool, place, text, _namespaces, key, test, "folder")
    for key in _suffixes(text):
        test = Test(place.subject, "matches", escape(key) + "$")
        part(pool, place, text, _suffixes, key, test, "suffix")


def _prefixes(text: str) -> list[str]:
    found = re.match(r"([^\W\d_]{2,})(?:$|[_.\d-])|(\+\d\d)|([\w.-]*[:]|[^\w\s*?\[\\-])", text)
    if found is None:
        return []
    longer = re.match(r"[\w.-]*[:/][\w.-]+[:/]", text)
    return [found[found.lastindex or 0], *([longer[0]] if longer else [])]


def _namespaces(text: str) -> list[str]:
    return re.findall(r"(?:^|(?<=[:/]))[\w-]+/", text[:LONGEST_VALUE])


def _suffixes(text: str) -> list[str]:
    return re.findall(r"(?<=\w)[_.:-][^\W\d_]{2,}$", text[-LONGEST_VALUE:])


def words(pool: Pool, place: Place, text: str, *, but: frozenset[str] = frozenset()) -> None:
    """Words of a long text, less those in `but`. The ones that are named come first."""
    pointed_at = pool.mentions.pointed_at(text)
    found = [key for key in _phrases(text) if key.split()[1] in pointed_at]
    but |= {key.split()[1] for key in found}
    found += [key for key in dict.fromkeys(_words(text)) if key not in but]
    found.sort(key=lambda key: not pool.mentions.names(key))
    for key in found[:_MOST_WORDS]:
        pattern = r"(?i)\b" + key.replace(" ", r"\s+") + r"\b"
        test = Test(place.subject, "matches", pattern)
        part(pool, place, text, _phrases if " " in key else _words, key, test, "word")


def _words(text: str) -> Iterator[str]:
    for word in re.findall(r"\w{3,}", text[:_READ_OF_A_TEXT].lower()):
        if word.isalpha() and word not in WORDS["plain_words"]:
            yield word


def marks(pool: Pool, place: Place, text: str) -> None:
    """Two marks that stand together."""
    for key in list(dict.fromkeys(_marks(text)))[:_MOST_WORDS]:
        part(pool, place, text, _marks, key, Test(place.subject, "contains", key), "slip")


def _marks(text: str) -> list[str]:
    return re.findall(r"(?=([^\w\s'\"]{2}))", text[:_READ_OF_A_TEXT])


def _phrases(text: str) -> list[str]:
    """A keyword of SQL, with the word after it."""
    pairs = pairwise(text[:_READ_OF_A_TEXT].lower().split())
    keywords = WORDS["sql_verbs"] | WORDS["sql_words"]
    return [
        f"{first} {second}" for first, second in pairs if first in keywords and second.isalpha()
    ]


def pattern(pool: Pool, place: Place, text: str, regex: str, kind: str) -> None:
    search = searcher(regex)
    if search(text):
        pool.add(
            place,
            Test(place.subject, "matches", regex),
            lambda table: table.where(place.column, search),
            once(f"test.{kind}"),
            named="echo" if pool.mentions.repeats(text) else "",
            about=text,
            fits=[Cause.SYNTAX, Cause.UNEXPLAINED if kind == "slip" else Cause.INVALID],
        )


def characters(pool: Pool, place: Place, text: str) -> None:
    for regex in _CHARACTERS:
        pattern(pool, place, text, regex, "characters")


def other_than(
    pool: Pool,
    place: Place,
    text: str,
    allowed: Predicate,
    is_allowed: Callable[[str], object],
    features: Features,
    *,
    rare: int | None,
) -> None:
    """The value is given, and is not allowed. With no `rare`, the error says what is allowed."""
    pool.add(
        place,
        all_of(Test(place.subject, "exists"), Not(allowed)),
        lambda table: table.where(place.column, lambda value: not is_allowed(value)),
        features,
        rare=rare or 0,
        named="stated" if rare is None else "echo" if pool.mentions.repeats(text) else "",
        about=text,
        fits=[Cause.INVALID, Cause.UNSUPPORTED],
    )


def closed(pool: Pool, place: Place, text: str) -> None:
    """Not among the values, or not in the format, that the error states or that have worked."""
    worked, subject = pool.worked(place), place.subject
    for stated in pool.mentions.lists():
        if set(worked) <= set(stated) and (worked or pool.mentions.names_key(place.key)):
            test = one_of(subject, sorted(set(stated)))
            other_than(pool, place, text, test, stated.__contains__, once("test.closed"), rare=None)
    is_public = scrub({place.key: worked[:_MOST_LISTED]}) == {place.key: worked}
    if worked and is_public and not any(re.search(r"\d\d|@", one) for one in worked):
        rare = pool.rare(place)
        features: Features = (
            ("test.closed", 1),
            ("test.listed", len(worked)),
            ("value.bits", 2 * rare),
        )
        given = pool.successes.count(pool.successes.column(place.column).present)
        if max(map(len, worked)) <= LONGEST_VALUE and given >= _CALLS_A_VALUE * len(worked):
            test = one_of(subject, worked)
            other_than(pool, place, text, test, worked.__contains__, features, rare=rare)
    for regex in pool.mentions.patterns():
        try:
            search = searcher(regex)
        except PatternError:
            continue
        if worked or pool.mentions.names_key(place.key) or pool.mentions.repeats(text):
            test = Test(subject, "matches", regex)
            other_than(pool, place, text, test, search, once("test.format"), rare=None)
    for keys, regex in _formats(pool, place) if len(worked) > _MOST_LISTED else ():
        rare = pool.rare(place, keys)
        features = ("test.format", 1), ("value.bits", 2 * rare)
        test = Test(subject, "matches", regex)
        other_than(pool, place, text, test, searcher(regex), features, rare=rare)


def _formats(pool: Pool, place: Place) -> Iterator[tuple[Keys, str]]:
    if len(shapes := pool.worked(place, _shape)) == 1 and " " not in shapes[0]:
        yield _shape, f"^{shapes[0]}$"
    if len(alphabet := pool.worked(place, _alphabet)) <= _MOST_LISTED and " " not in alphabet:
        yield _alphabet, f"^[{''.join(one if one[1:] else escape(one) for one in alphabet)}]*$"


def _alphabet(text: str) -> set[str]:
    return {
        next((name for name, has in _CLASSES.items() if one.isascii() and has(one)), one)
        for one in set(text)
    }


def _shape(text: str) -> list[str]:
    runs = re.findall(r"[A-Za-z0-9]+|.", text[:LONGEST_VALUE], re.DOTALL)
    return ["".join("[A-Za-z0-9]+" if run.isalnum() else escape(run) for run in runs)]
