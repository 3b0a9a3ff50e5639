"""Tests on what a run had done before a call."""

from collections.abc import Iterable, Sequence
from math import log2

from scarc.learner.candidates import allowed, numbers, values
from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.facts import Fact
from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.candidates.table import finite
from scarc.learner.weights import once
from scarc.rules.model import (
    Arithmetic,
    Element,
    Filter,
    Move,
    Not,
    Past,
    Subject,
    Sum,
    Test,
    all_of,
)
from scarc.rules.values import Json

_MOST_FACTS = 80


def _list(fact: Fact, tools: Iterable[str]) -> Subject:
    is_seen = fact.kind in ("seen", "field")
    found = Subject((), Past("seen" if is_seen else "earlier", tuple(tools)))
    key = Subject(fact.key if is_seen else ("args", *fact.key), Element())
    tests = [Test(key, "==", Subject(fact.argument))] if fact.argument else []
    if fact.kind == "field":
        tests.append(Test(Subject(fact.field, Element()), "exists"))
    return found.then(Filter(all_of(*tests))) if tests else found


def draw(pool: Pool) -> None:
    own = {fact: found for fact, found in pool.anchor.facts.items() if isinstance(fact, Fact)}
    if not own:
        return
    usual = {
        f: None for one in pool.successes.calls[:200] for f in one.facts if isinstance(f, Fact)
    }
    choices = pool.choices
    pool.choices += len(own)
    for fact in usual | own:
        if fact.kind in ("called", "seen"):
            _earlier(pool, fact, own.get(fact, ()))
    measured = [fact for fact in own if fact.kind not in ("called", "seen")]
    for fact in sorted(measured, key=lambda fact: not fact.argument)[:_MOST_FACTS]:
        _measure(pool, fact, own[fact][0])
    pool.choices = choices


def _earlier(pool: Pool, fact: Fact, own: Sequence[str]) -> None:
    """A call that had come before, or one that every success had and the failure lacks."""
    place = Place(_list(fact, ()), "run", "".join(fact.argument[-1:]), fact=fact)
    column = pool.successes.column(fact).values
    left = pool.successes.rows
    needed: list[str] = []
    for tool in sorted(column.keys() - {*own}, key=lambda t: (-column[t].bit_count(), t)):
        if left & column[tool] and len(needed) < 3:
            left &= ~column[tool]
            needed.append(tool)
    for tools, is_present in [*(([tool], True) for tool in own), (needed, False)]:
        if tools:
            test = Test(_list(fact, tools), "exists")
            pool.add(
                place,
                test if is_present else Not(test),
                lambda t, tools=tools, has=is_present: (
                    values.holding(t, place, tools) ^ (0 if has else t.rows)
                ),  # type: ignore[misc]
                (*once("test.earlier"), ("value.bits", len(tools) * log2(1 + len(column)))),
                is_about_absence=True,
            )


def _measure(pool: Pool, fact: Fact, value: Json) -> None:
    found = _list(fact, fact.tools)
    place = Place(
        found, "last" if fact.kind == "last" else "run", "".join(fact.field[-1:]), fact=fact
    )
    if fact.kind == "count":
        if value:
            numbers.bounds(pool, place.then(Move.LEN), value, is_length=True, only=1)
        return
    if fact.kind == "sum":
        is_first = pool.anchor.reading.scalars(pool.anchor.reading.arguments, fact.field) == [value]
        if is_first or not WORDS["incidental_keys"].isdisjoint(name_parts(fact.field[-1])[-1:]):
            return
        total = Subject((), Sum(found.then("args", *fact.field)))
        subject = Subject((), Arithmetic((Subject(fact.field), total), "+"))
        place = place._replace(subject=subject, guard=(Test(Subject(fact.field), "exists"),))
        numbers.bounds(pool, place, value, only=1)
        pool.scalars.append((place, value))
        return
    steps = {"last": ("tool",), "result": ("result", *fact.field)}.get(fact.kind, fact.field)
    place = place.then(-1, *steps)._replace(guard=(Test(found, "exists"),))
    pool.scalars.append((place, value))
    if (number := finite(value)) is not None:
        numbers.bounds(pool, place, number)
    elif isinstance(value, str | bool):
        values.equal(pool, place, value)
        if isinstance(value, str):
            allowed.closed(pool, place, value)
