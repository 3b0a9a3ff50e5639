"""Tests that a value is the failure's own, one of its family, or one of several refused values."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from math import log2
from operator import or_

from scarc.learner.candidates.candidate import KNOWN, Candidate, Place, Pool
from scarc.learner.candidates.knowledge import FAMILIES, WORDS, name_parts
from scarc.learner.candidates.table import Keys, Rows, Table
from scarc.learner.failures.causes import BY_VALUE, POLICIES, Cause
from scarc.learner.weights import Features, once
from scarc.rules.model import Predicate, Subject, Test, constant, constants_of
from scarc.rules.values import Json, text_of

LONGEST_VALUE = 80
MOST_LISTED = 12
RISKY = WORDS["risky_values"] | WORDS["risky_verbs"] | WORDS["guarded_names"]
_PARTICULAR = re.compile(r"\d\d|[\s/@]|^\d|\d\.\d")
_OPTION = re.compile(r"\b(?:option|flag|switch)")
_BY_NAME = (Cause.UNSUPPORTED, Cause.MISSING, Cause.INVALID)
SELECTORS = WORDS["operation_keys"] | WORDS["scope_keys"]
_FIRST_WORDS = ("shell.program", "sql.verb")
_FEWEST_SHARING = 3  # distinct calls, whose one value is then no id of theirs
MANY_USES = 8  # successes, past which what they never do is likely to be refused


def one_of(subject: Subject, values: Sequence[Json]) -> Test:
    constants = tuple(map(constant, values))
    return Test(subject, "in", constants) if values[1:] else Test(subject, "==", constants[0])


def holding(table: Table, place: Place, values: Sequence[str], keys: Keys | None = None) -> Rows:
    index, rows = table.index(place.column, keys), 0
    for value in values:
        rows |= index.get(value, 0)
    return rows


def equal(
    pool: Pool,
    place: Place,
    value: Json,
    extra: Features = (),
    spellings: Callable[[str], Sequence[str]] = lambda text: (text,),
    alone: Features = (),
) -> Candidate | None:
    """The value, in any of its spellings. It draws the lists that hold the value too."""
    text = text_of(value)
    if len(text) > LONGEST_VALUE:
        return None
    is_particular = not isinstance(value, bool) and bool(_PARTICULAR.search(text))
    named = _naming(pool, place, text, is_particular=is_particular)
    fits = [*_BY_NAME[: 2 if is_particular else 3]] if named in ("value", "echo") else []
    if place.kind == "shell.program":  # which an error names whatever is wrong
        fits = []
    if not is_particular:
        is_key_named = bool(place.key) and pool.mentions.names_key(place.key)
        is_key_named |= place.kind == "shell.flags" and bool(_OPTION.search(pool.mentions.text))
        fits += [Cause.UNEXPLAINED, *([Cause.UNSUPPORTED] if is_key_named else [])]
    fits += [Cause.SYNTAX] if named == "value" and place.kind in _FIRST_WORDS else []
    sharing = pool.failures.numbers(holding(pool.failures, place, [text]))
    is_shared = place.kind == "argument" and pool.failures.distinct(sharing) >= _FEWEST_SHARING
    features = extra + once(
        "test.equals",
        "value.particular" if is_particular and not is_shared else "",
        "value.risky" if place.kind != "shell.program" and text.lower() in RISKY else "",
        "value.selector" if place.key in SELECTORS and place.kind == "argument" else "",
    )
    if not is_shared and not pool.is_typed:  # a whole sentence is seldom said twice
        features += (("value.particular", min(2, text.count(" ") / 2)),)
    if not place.parents and text.lower() in WORDS["everyday_values"]:
        alone += once("broad.everyday")
    elif place.key in WORDS["operation_keys"] and named != "value" and text.lower() not in RISKY:
        alone += once("broad.blamed")
    elif place.key in WORDS["scope_keys"] and BY_VALUE.issuperset(pool.causes):
        alone += once("broad.blamed")  # the error is about a row
    rare = 0 if is_shared else pool.rare(place)

    def add(values: Sequence[Json], features: Features, named: str) -> Candidate | None:
        if isinstance(value, str):
            values = list(dict.fromkeys(one for each in values for one in spellings(each)))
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
            alone=alone,
        )

    for family, cue in _families(place, text):
        is_cued = cue.search(pool.mentions.text)
        if not is_cued and (
            POLICIES.isdisjoint(pool.causes) or not _is_in_use(pool, place, family)
        ):
            continue
        cost: Features = ("test.equals", 1), ("test.family", log2(len(family)))
        found = add(family, extra + cost, "stated" if is_cued else named and "speaker")
        if found and "shell" not in place.kind:
            found.family = len(family)
    if place.key in WORDS["operation_keys"] and not any(_families(place, text)):
        _writing(pool, place, text)
    for values, cost in lists_with(pool, place, text, is_named=bool(named)):
        if isinstance(value, str) and (listed := add(values, features + cost, named)):
            listed.values = len(values)
    if any(cue.search(pool.mentions.text) for _, cue in _families(place, text)):
        # The error speaks of the whole family, and names this member only as the one that it got.
        features, named = extra + once("test.equals"), named and "speaker"
    return add([value], features, named)


def _writing(pool: Pool, place: Place, operation: str) -> None:
    """Every operation whose name begins with a verb that writes, as `insertOne` does."""
    verbs = WORDS["write_verbs"]
    if Cause.DENIED in pool.causes and not verbs.isdisjoint(name_parts(operation)[:1]):
        found = pool.add_pattern(
            place,
            f"(?i)^({'|'.join(sorted(verbs))})",
            (*once("test.equals", "value.selector"), ("test.family", log2(len(verbs)))),
        )
        if found:
            found.family = len(verbs)


def _naming(pool: Pool, place: Place, text: str, *, is_particular: bool) -> str:
    """How the error mentions a value. A program says its own name whatever is wrong."""
    mentions = pool.mentions
    if place.kind == "shell.subcommand" and mentions.names(text):
        is_unknown = Cause.UNSUPPORTED in pool.causes and not _OPTION.search(mentions.text)
        is_meant = is_unknown or text in mentions.quoted or Cause.DENIED in pool.causes
        return "value" if is_meant else "speaker"
    is_operation = place.key in WORDS["operation_keys"] and Cause.UNSUPPORTED not in pool.causes
    is_heading = is_operation or text.lower() in WORDS["everyday_values"]
    if is_heading and POLICIES.isdisjoint(pool.causes):
        return "speaker" if mentions.names(text) else ""
    if mentions.names(text) or ("shell" not in place.kind and text == mentions.speaker):
        if pool.is_typed and is_particular and place.kind == "argument":
            return "stated"  # a person spells out only what they mean
        return "echo" if is_particular else "value"
    if place.kind == "shell.flags" and text[3:] and mentions.names(text.lstrip("-")):
        return "echo"
    return "speaker" if place.kind == "shell.program" and text.lower() == mentions.speaker else ""


def _families(place: Place, text: str) -> Iterator[tuple[Sequence[str], re.Pattern[str]]]:
    """In the case in which the value is written."""
    for kind, family, cue in FAMILIES:
        spelled = [one.lower() for one in family] if text.islower() else family
        if kind == place.kind and text in spelled:
            yield spelled, cue


def _is_in_use(pool: Pool, place: Place, family: Sequence[str]) -> bool:
    """One member may be a word that only looks like it, as `append` does."""
    columns = [table.column(place.column).values for table in (pool.successes, pool.failures)]
    return sum(1 for one in family if any(one in values for values in columns)) > 1


def lists_with(
    pool: Pool, place: Place, text: str, keys: Keys | None = None, *, is_named: bool
) -> Iterator[tuple[list[str], Features]]:
    """The value with those of other failures, and the cost of these.

    They are the ones that their own errors name, or all if they are few.
    """
    if {Cause.MISSING, Cause.NO_PROGRAM}.intersection(pool.causes):
        return  # each name that is missing needs evidence of its own
    successes, failures = pool.within(place)
    index = pool.failures.index(place.column, keys).items()
    refused = {
        v: rows & failures for v, rows in index if rows & failures and len(v) <= LONGEST_VALUE
    }
    is_few = not keys and len(refused) <= MOST_LISTED
    found = {"test.further": _needed(refused, text)} if is_few else {}
    if is_named:
        worked = pool.successes.index(place.column, keys)
        found["test.further_named"] = {
            value
            for value, rows in refused.items()
            if not worked.get(value, 0) & successes
            and any(pool.all_mentions[n].names(value) for n in pool.failures.numbers(rows))
        }
    for weight, values in sorted(found.items(), reverse=True):
        if further := values - {text}:
            paid = min(len(further), MOST_LISTED)  # past these, "what the error names" is shorter
            particular = min(paid, sum(1 for one in further if _PARTICULAR.search(one)))
            most = KNOWN if weight == "test.further" else 1  # the error spells it out
            bits = paid * log2(1 + min(pool.rare(place, keys), most))
            cost = (weight, paid), ("value.bits", bits), ("value.particular", particular)
            yield sorted({text, *further}), cost


def _needed(refused: Mapping[str, Rows], own: str) -> set[str]:
    """Less each value that is only ever beside another, and so may be harmless."""
    kept = {*refused}
    for value in sorted(kept - {own}, key=lambda one: (refused[one].bit_count(), one)):
        if not refused[value] & ~reduce(or_, (refused[one] for one in kept - {value}), 0):
            kept.remove(value)
    return kept


def widened(pool: Pool, part: Candidate, spared: Rows) -> Predicate:
    """Where a thing is often read and one kind of write to it is denied, the others are too.

    `spared` is the successes that the rule's other tests would block.
    """
    test = part.predicate
    is_value = isinstance(test, Test) and test.op in ("==", "in") and not part.is_named
    if not is_value or Cause.DENIED not in pool.causes or pool.successes.count(spared) < MANY_USES:
        return test
    assert isinstance(test, Test)
    own = set(map(str, constants_of(test.operand)))
    for family, _ in _families(part.place, min(own)):
        unused = [one for one in family if not holding(pool.successes, part.place, [one]) & spared]
        if (
            _is_in_use(pool, part.place, family)
            and own <= {*unused}
            and len(family) - len(unused) <= 1
        ):
            return one_of(test.subject, unused)
    return test
