"""Tests that an argument is given, or is not."""

import re
from collections.abc import Mapping

from scarc.learner.candidates.candidate import WIDEST, Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.candidates.table import Rows, Table
from scarc.learner.failures.causes import Cause
from scarc.learner.weights import once
from scarc.rules.model import Not, Subject, Test
from scarc.rules.notation import can_be_key
from scarc.rules.values import Json, is_absent


def draw_absent(pool: Pool, place: Place, members: Mapping[str, Json]) -> None:
    """The keys that an object lacks, and that successes have or the error asks for."""
    usual = _usual_keys(pool, place)
    wanted = pool.mentions.quoted if re.search("requir|missing", pool.mentions.text) else []
    stated = [key for key in wanted if key.isidentifier() and not place.subject.steps]
    if '":' in pool.mentions.text and len({*stated} - {*members}) > 1:
        stated = []  # an error in JSON quotes its own keys too
    for key in list(dict.fromkeys(stated + usual))[:WIDEST]:
        if is_absent(members.get(key)) and can_be_key(key) and key not in WORDS["remark_keys"]:
            inner = place.then(key)
            for one in [inner, *map(inner.then, filter(_is_credential, _usual_keys(pool, inner)))]:
                draw(pool, one._replace(key=str(one.subject.steps[-1])), is_given=False)


def draw(pool: Pool, place: Place, *, is_given: bool) -> None:
    test = Test(place.subject, "exists")
    is_named = pool.mentions.names_key(place.key)
    if is_given and pool.successes.column(place.column).present == pool.successes.rows != 0:
        return
    if is_given and not pool.successes.calls and place.key not in pool.mentions.quoted:
        return
    fits = [Cause.INVALID, Cause.UNSUPPORTED] if is_named else []
    is_meant = pool.mentions.spells(place.key) if is_given else is_named
    fits += [Cause.UNEXPLAINED] if is_meant else []
    is_new = not pool.successes.column(place.column).present
    if is_given and is_new and pool.causes == (Cause.INVALID,):
        fits, place = [], place._replace(key="")  # another value of it may well be valid
    holder = place.subject._replace(steps=place.subject.steps[:-1])
    if not is_given and _is_credential(place.key):
        fits, holder = [*fits, Cause.STATE], Subject(())
    # A field can be missing only from an object that is given.
    is_held = not is_given and bool(holder.steps)

    def rows(table: Table) -> Rows:
        present = table.column(place.column).present
        among = table.column(holder).present if is_held else table.rows
        return present if is_given else among & ~present

    pool.add(
        place._replace(kind="argument", guard=(Test(holder, "exists"),) if is_held else ()),
        test if is_given else Not(test),
        rows,
        once("test.present" if is_given else "test.absent"),
        fits=fits,
        is_about_absence=True,
    )


def _usual_keys(pool: Pool, place: Place) -> list[str]:
    """Those that successes have there."""
    calls = pool.successes.calls[:200] if place.subject.root is None else []
    found = [call.reading.arguments.value for call in calls]
    for step in place.subject.steps:
        found = [one.get(step) for one in found if isinstance(one, dict)]
        found = [e for one in found for e in (one[:WIDEST] if isinstance(one, list) else [one])]
    return list({key: None for one in found if isinstance(one, dict) for key in one})


def _is_credential(key: str) -> bool:
    return can_be_key(key) and "".join(name_parts(key)[-1:]) in WORDS["credential_keys"]
