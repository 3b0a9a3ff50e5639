"""What a run had done before a call, as columns, and the tests on them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from math import log2
from typing import Literal, NamedTuple, TypeAlias

from scarc.learner.candidates import allowed, numbers, values
from scarc.learner.candidates.candidate import Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts
from scarc.learner.failures.evidence import Block, calls_in
from scarc.learner.weights import once
from scarc.rules.call import Call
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
from scarc.rules.notation import can_be_key
from scarc.rules.values import Json, text_of

Path: TypeAlias = tuple[str, ...]
Facts: TypeAlias = dict[Hashable, Sequence[Json]]

_LONGEST_KEY = 300
_MOST_FIELDS = 24
_MOST_OBJECTS = 200  # of one result
_MOST_FACTS = 80


class Fact(NamedTuple):
    """A column about the earlier calls or results whose `key` equals this call's `argument`.

    With no `argument`, it is about all of them.
    """

    kind: Literal["called", "seen", "field", "result", "last", "count", "sum"]
    argument: Path = ()
    key: Path = ()
    field: Path = ()
    tools: tuple[str, ...] = ()


class _Known:
    """What a run knows of one value under one key."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.last = ""
        self.sums: dict[tuple[str, Path], float] = defaultdict(float)
        self.results: dict[str, dict[Path, Json]] = {}
        self.seen_by: set[str] = set()
        self.fields: dict[Path, Json] = {}


class _Run:
    def __init__(self, sources: dict[tuple[Path, Path], set[str]]) -> None:
        self._known: dict[str | None, dict[Path, _Known]] = defaultdict(lambda: defaultdict(_Known))
        self._sources = sources  # by key and field: the tools that give them, in any run

    def add(self, call: Call) -> None:
        arguments, result = _scalars(call.args), _structured(call.result)
        fields = _scalars(result)
        amounts = [
            (p, v) for p, v in arguments.items() if type(v) in (int, float) and abs(v) < 1e18
        ]
        for key, value in _joins(arguments):
            known = self._known[value][key]
            known.calls[call.tool] += 1
            known.last = call.tool
            self._sources[key, ()].add(call.tool)
            known.results[call.tool] = (
                {} if any(value == text_of(one) for one in fields.values()) else fields
            )
            for path, amount in amounts:
                known.sums[call.tool, path] += amount
        for _, record in zip(range(_MOST_OBJECTS), _objects(result), strict=False):
            fields = _scalars(record)
            for key, value in _joins(fields):
                if len(key) == 1:
                    known = self._known[value][key]
                    known.seen_by.add(call.tool)
                    known.fields |= fields
                    for field in fields:
                        self._sources[key, field].add(call.tool)

    def facts(self, call: Call) -> Facts:
        found: Facts = {}
        arguments = _scalars(call.args)
        amounts = [
            (p, v) for p, v in arguments.items() if type(v) in (int, float) and abs(v) < 1e18
        ]
        for argument, value in _joins(arguments):
            entries = self._known.get(value, {})
            own = entries.get(argument) or _Known()
            found[Fact("count", argument, argument, (), (call.tool,))] = [own.calls[call.tool]]
            for path, amount in amounts:
                if path != argument:
                    total = round(amount + own.sums.get((call.tool, path), 0), 9)
                    found[Fact("sum", argument, argument, path, (call.tool,))] = [total]
            for key, known in entries.items():
                found[Fact("called", argument, key)] = sorted(+known.calls)
                found[Fact("seen", argument, key)] = sorted(known.seen_by)
                if known.last and argument:
                    found[Fact("last", argument, key)] = [known.last]
                for field, inner in known.fields.items():
                    if field != key:
                        found[Fact("field", argument, key, field)] = [inner]
                for tool, fields in known.results.items():
                    for field, inner in fields.items():
                        found[Fact("result", argument, key, field, (tool,))] = [inner]
        return found


def facts_at(
    blocks: Sequence[Block], places: Collection[int], runs: Collection[str]
) -> dict[int, Facts]:
    """For the calls at these places, which are all in these runs."""
    sources: dict[tuple[Path, Path], set[str]] = defaultdict(set)
    states = {run: _Run(sources) for run in runs if run}
    found = {}
    for at, call, _ in calls_in(blocks):
        if run := states.get(call.run):
            if at in places:
                found[at] = run.facts(call)
            if call.status == "ok":
                run.add(call)

    def whole(fact: Hashable) -> Hashable:
        if isinstance(fact, Fact) and fact.kind in ("field", "last"):
            return fact._replace(tools=tuple(sorted(sources[fact.key, fact.field])))
        return fact

    named = {fact: whole(fact) for facts in found.values() for fact in facts}
    return {at: {named[f]: v for f, v in facts.items() if v} for at, facts in found.items()}


def _structured(result: Json) -> Json:
    if isinstance(result, str) and result.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(result)
        except (ValueError, RecursionError):
            return None
    return result


def _objects(value: Json) -> Iterator[Json]:
    pending = [value]
    for one in pending:
        if isinstance(one, dict):
            yield one
            pending += one.values()
        elif isinstance(one, list):
            pending += one


def _scalars(value: Json, path: Path = ()) -> dict[Path, Json]:
    found: dict[Path, Json] = {}
    for key, inner in value.items() if isinstance(value, dict) else ():
        if len(found) >= _MOST_FIELDS:
            break
        if not isinstance(key, str) or key in WORDS["remark_keys"] or not can_be_key(key):
            continue
        if isinstance(inner, dict) and not path:
            found |= _scalars(inner, (key,))
        elif isinstance(inner, int | float) or (
            isinstance(inner, str) and len(inner) <= _LONGEST_KEY
        ):
            found[*path, key] = inner
    return found


def _joins(scalars: dict[Path, Json]) -> Iterator[tuple[Path, str | None]]:
    """The values that could name a thing, after the join on nothing."""
    yield (), None
    for path, value in scalars.items():
        if type(value) in (str, int) and value != "":
            yield path, text_of(value)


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
    place = Place(found, "run", "".join(fact.field[-1:]), fact=fact)
    if fact.kind == "count":
        if value:
            numbers.bounds(pool, place.then(Move.LEN), value, is_length=True, only=1)
        return
    if fact.kind == "sum":
        if not WORDS["incidental_keys"].isdisjoint(name_parts(fact.field[-1])[-1:]):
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
    if (number := numbers.finite(value)) is not None:
        numbers.bounds(pool, place, number)
    elif isinstance(value, str | bool):
        values.equal(pool, place, value)
        if isinstance(value, str):
            allowed.closed(pool, place, value)
