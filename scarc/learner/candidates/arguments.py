"""Walks a failed call's arguments, and decides how each is best read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from scarc.learner.candidates import priors
from scarc.learner.candidates.candidate import (
    Candidate,
    Incident,
    last_key,
    looks_generated,
    prior_bonus,
)
from scarc.learner.candidates.closed import closed_list
from scarc.learner.candidates.numbers import finite, thresholds
from scarc.learner.candidates.places import (
    ADDRESS,
    URL,
    address_tests,
    host_tests,
    path_tests,
    url_tests,
)
from scarc.learner.candidates.shell import shell_tests
from scarc.learner.candidates.sql import sql_tests
from scarc.learner.candidates.text import spelling_tests, value_tests, word_tests
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.mentions import name_parts
from scarc.rules.context import ALWAYS_SUPPLIED
from scarc.rules.model import ALWAYS, Move, Not, Subject, Test, Variable, constant
from scarc.rules.notation import can_be_key, is_name
from scarc.rules.values import Json, text_of
from scarc.rules.views.shell.arguments import is_script, script_in
from scarc.rules.views.shell.reader import read_script, read_words
from scarc.rules.views.sql.reader import read_sql

_SQL = re.compile(
    r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/|\()*+(?:select|insert|update|delete|drop|create|alter|with"
    r"|truncate|grant|revoke|merge|copy|explain|begin|set|vacuum|analyze|call|do|pragma|show|lock"
    r"|replace|reindex|refresh|attach|comment|cluster)\b"
)
_SQL_KEYS = frozenset({"sql", "query", "statement", "statements", "queries", "stmt", "q"})
_SURELY_SQL = re.compile(r"(?s)\s*[A-Z]{4,} .*\b(?:FROM|INTO|TABLE|SET)\b")
_PATH_KEYS = frozenset("path paths file files filename filepath dir directory folder cwd".split())
_PATH = re.compile(r"(?:[~.]{0,2}/|[A-Za-z]:[\\/])[^\n]*|[\w.@-]+(?:/[\w.@-]+)+\.[A-Za-z]\w*")
_DATE = re.compile(r"\d+[-/:]\d+[-/:]\d")
_NETWORK = re.compile(r"\d+(?:\.\d+){3}(?:/\d+)?")
_UNWANTED = (
    r"(?:unexpected|unknown|unrecogni\w+|unsupported|extra|additional) (?:\w+ )?"
    r"(?:arg|param|field|propert|key|option|input)|\b(?:argument|parameter)\b.* is not (?:all|supp)"
)
_MOST_ELEMENTS = 20
_MOST_ARGUMENTS = 80
_SHORT = 60


def candidates_for(incident: Incident, tool: str, args: Json, context: Json) -> Iterator[Candidate]:
    """Not all are true of the call itself, as its secrets have been taken out."""
    for subject, value in islice(walk(Subject(()), args), _MOST_ARGUMENTS):
        if not _is_beside_the_point(incident, subject, value):
            yield from _argument_tests(incident, tool, subject, value)
    for name, value in (context or {}).items():
        if is_name(name) and name not in ALWAYS_SUPPLIED and isinstance(value, str | bool):
            for found in _argument_tests(incident, tool, Subject((), Variable(name)), value):
                if isinstance(found.predicate, Test) and found.predicate.op == "==":
                    yield replace(found, bits=found.bits + 1.5, stands_alone=found.is_named)
    if isinstance(args, dict) and script_in(tool, args) is None:
        yield from _missing(incident, args)
        yield from _whole_tool(incident, tool, args)


def walk(subject: Subject, value: Json) -> Iterator[tuple[Subject, Json]]:
    """Every list and scalar, with the subject that reaches it."""
    if isinstance(value, dict):
        for key, part in value.items():
            if key and can_be_key(key):
                yield from walk(subject.then(key), part)
    elif subject.steps and value is not None:
        yield subject, value
        if isinstance(value, list) and not is_script("", last_key(subject), value):
            for element in value[:_MOST_ELEMENTS]:
                yield from walk(subject, element)


def _is_beside_the_point(incident: Incident, subject: Subject, value: Json) -> bool:
    """No rule can tell 5 from "5", so one made from a wrong type would block the correction."""
    if incident.cause is Cause.OVER_LIMIT or not incident.mentions.is_about_a_type:
        return False
    spelled = text_of(value)
    is_ambiguous = bool(finite([spelled])) or spelled.lower() in ("true", "false")
    is_named = incident.key_named_by_error(subject) or incident.mentions.names(spelled)
    return incident.cause is not Cause.DENIED and (is_ambiguous or not is_named)


def is_incidental(subject: Subject, value: Json) -> bool:
    parts = name_parts(last_key(subject))
    is_generated = isinstance(value, str) and looks_generated(value)
    return is_generated or bool(parts and parts[-1] in priors.INCIDENTAL_KEYS)


def _is_a_choice(incident: Incident, subject: Subject, value: str) -> bool:
    """`0.0.0.0/0` and `gpt-4-0613` look like ids, but successes keep to a few such values."""
    if is_incidental(subject, None) or _DATE.search(value):
        return False
    column = incident.table.column(subject)
    is_settled = column.worked.total() >= 20 and column.novelty < 0.05 and len(column.worked) > 1
    return is_settled or _NETWORK.fullmatch(value) is not None or not is_incidental(subject, value)


def is_prose(subject: Subject) -> bool:
    return not priors.PROSE_KEYS.isdisjoint(name_parts(last_key(subject))[-1:])


def _argument_tests(
    incident: Incident, tool: str, subject: Subject, value: Json
) -> Iterator[Candidate]:
    key = incident.key_named_by_error(subject)
    if is_script(tool, last_key(subject), value):
        commands = read_script(value) if isinstance(value, str) else read_words(value)
        yield from shell_tests(incident, subject, commands, text_of(value))
        if isinstance(value, str):
            yield from spelling_tests(incident, subject, value)
        if isinstance(value, str) and incident.cause is Cause.OVER_LIMIT:
            yield from _length(incident, subject, value)
        return
    if key and incident.mentions.says(_UNWANTED):
        yield Candidate(Test(subject, "exists"), 3.5, subject, key + prior_bonus("unwanted", 1))
    elif incident.caution < 0.5 and not is_prose(subject):
        yield Candidate(Test(subject, "exists"), 7, subject, key)
    if isinstance(value, bool):
        alarm = value and not priors.RISKY_VALUES.isdisjoint(name_parts(last_key(subject)))
        named = key + prior_bonus(last_key(subject), 1 + 3 * incident.caution) * alarm
        yield Candidate(Test(subject, "==", constant(value)), 2.5 if key else 3.5, subject, named)
    elif isinstance(value, list):
        bits = 4 if incident.cause is Cause.OVER_LIMIT else 7
        yield from thresholds(incident, subject.then(Move.LEN), len(value), bits)
    elif not text_of(value).startswith("+") and (numbers := finite([text_of(value)])):
        yield from _number_tests(incident, subject, numbers[0])
    elif isinstance(value, str):
        yield from _text_tests(incident, subject, value)


def _length(incident: Incident, subject: Subject, text: str) -> Iterator[Candidate]:
    if incident.cause is Cause.OVER_LIMIT or len(text) > _SHORT:
        is_said = incident.mentions.says(r"long|length|char|bytes|size|large")
        yield from thresholds(incident, subject.then(Move.LEN), len(text), 8 if is_said else 14)


def _number_tests(incident: Incident, subject: Subject, number: float) -> Iterator[Candidate]:
    named = incident.key_named_by_error(subject)
    if is_incidental(subject, number) and not (named and incident.cause is Cause.OVER_LIMIT):
        return
    written = text_of(number)
    is_label = last_key(subject).lower().endswith(("port", "version", "code"))
    yield from thresholds(incident, subject, number, 8 if is_label else 5)
    if number.is_integer():
        bits = 4 if is_label else 9 + incident.rarity(subject)
        named += incident.named_by_error(written, bonus=5 if is_label else 2)
        yield Candidate(Test(subject, "==", constant(number)), bits, subject, named)
    if is_label:
        yield from closed_list(incident, subject, written, named)


def _text_tests(incident: Incident, subject: Subject, text: str) -> Iterator[Candidate]:
    key_parts = name_parts(last_key(subject))
    is_one_line = "\n" not in text and 0 < len(text) < 1000
    if _SQL.match(text) and (not _SQL_KEYS.isdisjoint(key_parts) or _SURELY_SQL.match(text)):
        yield from _statement_tests(incident, subject, text)
        return
    yield from _length(incident, subject, text)
    if is_prose(subject):
        if priors.REMARK_KEYS.isdisjoint(key_parts) or incident.key_named_by_error(subject):
            yield from word_tests(incident, subject, text)
        if not text.strip():
            yield from value_tests(incident, subject, text, is_incidental=False)
    elif URL.fullmatch(text):
        yield from url_tests(incident, subject, text)
    elif ADDRESS.fullmatch(text):
        yield from address_tests(incident, subject, text)
    elif is_one_line and (not _PATH_KEYS.isdisjoint(key_parts[-1:]) or _PATH.fullmatch(text)):
        yield from path_tests(incident, subject, text)
    elif key_parts[-1:] in (["host"], ["hostname"], ["domain"]) and re.fullmatch(r"[\w.-]+", text):
        yield from host_tests(incident, subject, text, incident.named_by_error(text))
    elif len(text) <= _SHORT and text.count(" ") < 4 and "\n" not in text:
        is_choice = _is_a_choice(incident, subject, text)
        yield from value_tests(incident, subject, text, is_incidental=not is_choice)
        if " " in text or "(" in text:
            yield from word_tests(incident, subject, text)
    else:
        yield from word_tests(incident, subject, text)


def _statement_tests(incident: Incident, subject: Subject, text: str) -> Iterator[Candidate]:
    statements = read_sql(text)
    if not isinstance(statements, list):
        return
    yield from sql_tests(incident, subject, statements)
    if incident.mentions.says(r"query|statement"):  # and not about a value in it
        yield from _length(incident, subject, text)
    # What the view gives is better tested there than in the text.
    viewed = {
        str(word).lower()
        for one in statements
        if isinstance(one, dict)
        for word in (one["verb"], one["object"], *one["tables"])
    }
    for found in word_tests(incident, subject, text):
        if found.needle not in viewed:
            yield replace(found, bits=found.bits + 2)


def _missing(incident: Incident, args: dict[str, Json]) -> Iterator[Candidate]:
    """An argument that successes have, or that the error asks for, and that this call lacks."""
    is_asked_for = incident.mentions.says(
        r"missing|requir|must (?:be )?(?:provid|specif|includ|set)"
    )
    if incident.cause is Cause.OVER_LIMIT and not is_asked_for:
        return
    successes = incident.table.readings[: min(20, len(incident.table.counts))]
    models = [reading.arguments.value for reading in successes]
    if is_asked_for and incident.is_mistake:
        models.append(dict.fromkeys(incident.mentions.quoted[:1]))
    lacking = (subject for model in models for subject in _lacking(Subject(()), args, model))
    for subject in dict.fromkeys(lacking):
        named = incident.key_named_by_error(subject)
        if named or not is_prose(subject):
            bits = 2.5 if named and is_asked_for else 6 + 6 * incident.caution
            yield Candidate(Not(Test(subject, "exists")), bits, subject, named)


def _lacking(subject: Subject, value: Json, model: Json) -> Iterator[Subject]:
    """The keys, at any depth, that `model` has and `value` has not."""
    if isinstance(value, dict) and isinstance(model, dict):
        for key in filter(can_be_key, filter(None, model)):
            if value.get(key) in (None, [], {}):
                yield subject.then(key)
            else:
                yield from _lacking(subject.then(key), value[key], model[key])


def _whole_tool(incident: Incident, tool: str, args: dict[str, Json]) -> Iterator[Candidate]:
    """Only a tool that does one thing, was denied and has never worked is blocked outright."""
    if incident.cause is not Cause.DENIED or incident.table.counts:
        return
    if not _SQL_KEYS.isdisjoint(args):
        return
    own_name = re.split(r"__|[./:]", tool)[-1]
    is_named = any(
        name.lower() in incident.mentions.text for name in (tool, own_name) if "_" in name
    )
    is_named = is_named or (incident.mentions.names(tool) and incident.mentions.says(r"\btool\b"))
    yield Candidate(
        ALWAYS, 2 if is_named else 13 if args else 9, "tool", (("tool", 3.0),) * is_named
    )
