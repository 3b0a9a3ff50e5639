"""The tests that one string, number or truth allows, going by what it looks like."""

import re

from scarc.learner.candidates import allowed, locations, numbers, text, values
from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.knowledge import name_parts
from scarc.learner.candidates.table import finite
from scarc.learner.failures.causes import BY_VALUE, POLICIES, Cause
from scarc.rules.model import Move
from scarc.rules.values import Json, text_of

URL = re.compile(r"[a-zA-Z][\w+.-]*://\S+")
PATH = re.compile(
    r"[~.]{0,2}/[^\n]*|[\w.@+-]+(?:/[\w.@+-]*)+|[A-Za-z]:\\.*|\.?[\w-]*\.[a-z]\w{0,5}"
)
_BARE = re.compile(r"[^(){}|]*")  # no expression
PATH_KEYS = {"path", "paths", "file", "files", "filename", "dir", "directory", "folder", "cwd"}


def draw(pool: Pool, place: Place, value: Json) -> None:
    is_argument, is_element = "." not in place.kind, Move.EACH in place.subject.steps
    number = finite(value)
    # An element that is not allowed is one that the rule has picked.
    steps = tuple(step for step in place.subject.steps if step is not Move.EACH)
    picked = place._replace(subject=place.subject._replace(steps=steps))
    if is_argument and not isinstance(value, bool):
        allowed.stated_formats(pool, picked, text_of(value))
    is_counted = is_element and (isinstance(value, str) or pool.mentions.is_about_a_count)
    if number is not None and is_argument and not is_counted:
        numbers.bounds(pool, place, number)
    if not isinstance(value, str):
        if number is not None or isinstance(value, bool):
            values.equal(pool, place, value)
        return
    if URL.fullmatch(value):
        locations.url(pool, place, value)
        return
    is_path = not PATH_KEYS.isdisjoint(name_parts(place.key)[-1:]) and "\n" not in value
    if value and (is_path or (PATH.fullmatch(value) and (is_argument or "shell" in place.kind))):
        locations.path(pool, place, value)
        if is_path or value[0] in "/~.":
            return
    values.equal(pool, place, value)
    if locations.ADDRESS.fullmatch(value):
        locations.host(pool, place, value, is_address=True)
        return
    text.affixes(pool, place, value)
    is_faulty = is_argument and bool(pool.successes.calls) and POLICIES.isdisjoint(pool.causes)
    is_about = pool.mentions.repeats(value) or (is_faulty and pool.mentions.names_key(place.key))
    if is_about and place.key not in values.SELECTORS:
        text.characters(pool, place, value)
    if is_argument:
        pool.texts += [] if is_element else [(place, value)]
        allowed.closed(pool, picked, value)
        allowed.usual_formats(pool, picked, value)
    if len(value.split()) > 1 or not _BARE.fullmatch(value):
        text.words(pool, place, value)


def length(pool: Pool, place: Place, value: str | list[Json]) -> None:
    mentions, is_list = pool.mentions, isinstance(value, list)
    if pool.causes == (Cause.INVALID,) and not mentions.is_about_size:
        return
    start = str(value[0] if is_list else value)[: values.LONGEST_VALUE]
    is_echoed = len(start) > 2 and start in pool.anchor.call.error
    is_meant = is_echoed or mentions.is_about_length or mentions.names_key(place.key)
    is_limited = is_meant and BY_VALUE.intersection(pool.causes)
    if is_list or is_limited or len(value) > values.LONGEST_VALUE:
        place = place.then(Move.LEN)
        numbers.bounds(
            pool, place, len(value), is_length=True, is_list=is_list, is_echoed=is_echoed
        )
