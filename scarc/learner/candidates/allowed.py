"""Tests that a value is outside what is allowed: what the error states, or all that has worked."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import log2

from scarc.learner.candidates.candidate import FEW, Place, Pool
from scarc.learner.candidates.knowledge import FORMATS, WORDS
from scarc.learner.candidates.table import Keys
from scarc.learner.candidates.text import READ_OF_A_TEXT
from scarc.learner.candidates.values import LONGEST_VALUE, MOST_LISTED, one_of
from scarc.learner.failures.causes import POLICIES, Cause
from scarc.learner.weights import Features, once
from scarc.rules.model import Move, Not, Predicate, Test, all_of
from scarc.rules.patterns import PatternError, escape, searcher
from scarc.secrets.scrub import scrub

_MOST_NEW = 0.06  # the share of good calls that may be expected to fall outside what has worked
_MOST_BEGINNINGS = 4
_FEWEST_NAMED = 15  # successes
_TOLERATED = 0.005
UNTOLD = (Cause.UNEXPLAINED,)
_STATED_FITS = (Cause.INVALID, Cause.UNSUPPORTED, Cause.LIMIT, Cause.UNEXPLAINED)
_LIST = re.compile(r"\b(?:be|an?|valid|type|expected)\W+(?:array|list)\b")
_CLASSES = {"a-z": str.islower, "A-Z": str.isupper, "0-9": str.isdigit}


def incompleteness(pool: Pool, place: Place, keys: Keys | None, seen: int = 0) -> Features | None:
    """The cost of taking what has worked for all that can, or nothing if too little has.

    The next call is new about as often as a value has turned up just once (Good and Turing).
    """
    within = pool.within(place)[0]
    given = pool.successes.where(place.column, lambda key: True, keys) & within
    unseen = pool.rare(place, keys) + max(2, len(pool.worked(place, keys))) / 4
    new = unseen / ((seen or pool.successes.count(given)) + 1)
    return (("test.incomplete", log2(1 + new / _TOLERATED)),) if new <= _MOST_NEW else None


def other_than(
    pool: Pool,
    place: Place,
    text: str,
    allowed: Predicate,
    is_allowed: Callable[[str], object],
    features: Features,
    *,
    is_stated: bool,
    given: Predicate | None = None,
    keys: Keys | None = None,
    fits: Sequence[Cause] = (Cause.INVALID,),
) -> None:
    """The value is given, and is not allowed. Unless that is stated, it fits only `fits`."""
    named = "value" if pool.mentions.names(text) and Cause.INVALID in pool.causes else "echo"
    pool.add(
        place,
        all_of(given or Test(place.subject, "exists"), Not(allowed)),
        lambda table: table.where(place.column, lambda value: not is_allowed(value), keys),
        features,
        named="stated" if is_stated else named if pool.mentions.repeats(text) else "",
        about="what is allowed" if is_stated else text,
        fits=_STATED_FITS if is_stated else fits,
    )


def _lists(
    pool: Pool, place: Place, text: str, keys: Keys | None
) -> Iterator[tuple[list[str], Features, bool]]:
    """Lists of the allowed values, each with its cost and whether the error states it."""
    worked, mentions = pool.worked(place, keys), pool.mentions
    for stated, is_offered in mentions.lists():
        is_about = mentions.names_key(place.key) or text in mentions.quoted
        if set(worked) <= set(stated) and (worked or (is_offered and is_about)):
            yield sorted(set(stated)), once("test.closed"), True
    is_public = worked and scrub({place.key: worked[:MOST_LISTED]}) == {place.key: worked}
    is_plain = is_public and not any(re.search(r"\d\d|@", one) for one in worked)
    is_short = is_plain and max(map(len, worked)) <= LONGEST_VALUE
    # One value that works and one that fails say nothing of a third.
    is_choice = len({*worked, *pool.failures.index(place.column, keys)}) > 2
    # A program that does not know one command knows many that have not been tried.
    is_open = place.key in WORDS["operation_keys"] and Cause.UNSUPPORTED in pool.causes
    if is_short and is_choice and not is_open and (cost := incompleteness(pool, place, keys)):
        yield worked, (("test.closed", 1), ("test.listed", len(worked)), *cost), False


def closed(pool: Pool, place: Place, text: str) -> None:
    for values, cost, is_stated in _lists(pool, place, text, None):
        if text not in values:
            test = one_of(place.subject, values)
            is_named = pool.mentions.names_key(place.key)
            fits = (Cause.INVALID, Cause.UNSUPPORTED, *(UNTOLD if is_named else ()))
            allows = values.__contains__
            other_than(pool, place, text, test, allows, cost, is_stated=is_stated, fits=fits)


def closed_after(pool: Pool, place: Place, text: str, before: str, ends: str) -> None:
    """The value that follows the pattern `before` in a longer text, up to one of `ends`."""
    keys = _values_after(before, ends)
    for values, cost, is_stated in _lists(pool, place, text, keys):
        choices = "|".join(map(escape, values))
        test = Test(place.subject, "matches", f"{before}({choices})([{ends}]|$)")
        given = Test(place.subject, "matches", before)
        is_allowed, cost = values.__contains__, cost + once("test.embedded")
        other_than(
            pool, place, text, test, is_allowed, cost, is_stated=is_stated, given=given, keys=keys
        )


def beginnings(pool: Pool) -> None:
    """A name outside the few namespaces that work, for every operation or for the failure's own.

    Only failures that share no beginning show that the list is of what is allowed.
    """
    operations = [
        one
        for one in pool.found.values()
        if one.place.key in WORDS["operation_keys"] and one.values == 1 and one.successes
        if ("test.equals", 1) in one.features
    ]
    for place, text in pool.texts if POLICIES.union(UNTOLD).intersection(pool.causes) else ():
        for parents in [place.parents, *((one,) for one in operations if not place.parents)]:
            _other_beginning(pool, place._replace(parents=parents), text)


def _other_beginning(pool: Pool, place: Place, text: str) -> None:
    successes, failures = pool.within(place)
    worked, index = pool.worked(place, _beginning), pool.failures.index(place.column, _beginning)
    refused = {key for key, rows in index.items() if rows & failures} - {*worked}
    if (
        len(worked) > _MOST_BEGINNINGS
        or not any(one.endswith(("/", ":")) for one in worked)
        or pool.successes.count(successes) < _FEWEST_NAMED
        or len(refused) < max(FEW, pool.failures.count(failures) / 2)
        or not (cost := incompleteness(pool, place, _beginning))
    ):
        return
    choices = "|".join(escape(one) + "$" * one[-1:].isalnum() for one in worked)
    regex = f"^({choices})"
    allows = searcher(regex)
    # Where every refused name has a namespace, a value that has none may be no name at all.
    ends = {one[-1:] for one in (*worked, *refused)}
    mark = "".join(ends) if len(ends) == 1 and not min(ends).isalnum() else ""
    other_than(
        pool,
        place,
        text,
        Test(place.subject, "matches", regex),
        lambda value: allows(value) or mark not in value,
        (*cost, ("test.outside", 1), ("test.listed", len(worked))),
        is_stated=False,
        given=Test(place.subject, "contains", mark) if mark else None,
        fits=UNTOLD,
    )


def _beginning(text: str) -> Sequence[str]:
    return re.findall(r"^/?[\w-]*\W?", text[:LONGEST_VALUE])


def at_most_after(pool: Pool, place: Place, value: int, before: str) -> None:
    """The whole number after the pattern `before` is above a limit that the error states."""
    mentions = pool.mentions
    limits = [int(n) for n in mentions.numbers if n.is_integer() and 0 <= n < value]
    if not (
        limits and mentions.limits(1) and (mentions.names(place.key) or value in mentions.numbers)
    ):
        return
    limit = str(max(limits))
    # A larger number has more digits, or as many and a larger one where they first differ.
    larger = [rf"[1-9]\d{{{len(limit)},}}"] + [
        rf"{limit[:at]}[{int(digit) + 1}-9]" + r"\d" * (len(limit) - at - 1)
        for at, digit in enumerate(limit)
        if digit != "9"
    ]
    regex = rf"{before}({'|'.join(larger)})\b".replace("[9-9]", "9").replace("{1,}", "+")
    pool.add_pattern(
        place,
        regex,
        once("test.above", "test.embedded"),
        named="stated",
        about="the limit",
        fits=[Cause.LIMIT, Cause.INVALID, Cause.UNEXPLAINED],
    )


@lru_cache(maxsize=256)
def _values_after(before: str, ends: str) -> Keys:
    pattern = re.compile(f"{before}([^{ends}]*)")
    return lambda text: pattern.findall(text[:READ_OF_A_TEXT])


def stated_formats(pool: Pool, place: Place, text: str) -> None:
    """A pattern that the error gives, or a well-known format that it names."""
    mentions, worked = pool.mentions, pool.successes.column(place.column).present
    is_about = mentions.names_key(place.key) or mentions.repeats(text)
    is_sure = is_about and (worked or mentions.spells(place.key))
    known = [regex for cue, regex in FORMATS if is_sure and cue.search(mentions.text)]
    stated = mentions.patterns() if is_about or worked else []
    keys = pool.anchor.reading.arguments.value
    if stated and not is_about and any(map(mentions.names_key, keys)):
        stated = []  # they are for the argument that the error names
    for regex in stated + known:
        try:
            search = searcher(regex)
        except PatternError:
            continue
        test = Test(place.subject, "matches", regex)
        other_than(pool, place, text, test, search, once("test.format"), is_stated=True)


def not_a_list(pool: Pool, place: Place, text: str) -> None:
    """A text, where the error asks for a list. Only a text is long with no second element."""
    mentions, length, second = pool.mentions, place.subject.then(Move.LEN), place.subject.then(1)
    if _LIST.search(mentions.text) and (mentions.names_key(place.key) or mentions.repeats(text)):
        pool.add(
            place,
            all_of(Test(length, ">", 1), Not(Test(second, "exists"))),
            lambda table: table.beyond(length, 1, 1, or_at=False) & ~table.column(second).present,
            once("test.format"),
            named="stated",
            about=text,
            fits=_STATED_FITS,
        )


def usual_formats(pool: Pool, place: Place, text: str) -> None:
    """The shape or the characters of all the values that have worked."""
    formats: list[tuple[Keys, str]] = []
    if len(shapes := pool.worked(place, _shape)) == 1 and " " not in shapes[0]:
        formats.append((_shape, f"^{shapes[0]}$"))
    if 0 < len(alphabet := pool.worked(place, _alphabet)) <= MOST_LISTED and " " not in alphabet:
        formats.append((_alphabet, f"^[{''.join(a if a[1:] else escape(a) for a in alphabet)}]*$"))
    distinct = len(pool.worked(place))
    for keys, regex in formats if distinct else ():
        if not searcher(regex)(text) and (cost := incompleteness(pool, place, keys, distinct)):
            test, cost = Test(place.subject, "matches", regex), cost + once("test.format")
            other_than(pool, place, text, test, searcher(regex), cost, is_stated=False)


def _alphabet(text: str) -> set[str]:
    return {
        next((name for name, has in _CLASSES.items() if one.isascii() and has(one)), one)
        for one in set(text)
    }


def _shape(text: str) -> Sequence[str]:
    runs = re.findall(r"[A-Za-z0-9]+|.", text[:LONGEST_VALUE], re.DOTALL)
    return ["".join("[A-Za-z0-9]+" if run.isalnum() else escape(run) for run in runs)]
