"""What a run had done before a call, as columns that tests can read."""

import json
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.failures.evidence import Block, calls_in
from scarc.rules.call import Call
from scarc.rules.notation import can_be_key
from scarc.rules.values import Json, text_of

Path: TypeAlias = tuple[str, ...]
Facts: TypeAlias = dict[Hashable, Sequence[Json]]

_LONGEST_KEY = 300
_MOST_FIELDS = 24
_MOST_OBJECTS = 200  # of one result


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
        self.calls: dict[str, int] = {}
        self.last = ""
        self.sums: dict[tuple[str, Path], float] = defaultdict(float)
        self.results: dict[str, dict[Path, Json]] = {}
        self.seen_by: set[str] = set()
        self.fields: dict[Path, Json] = {}


class _Run:
    def __init__(
        self, sources: dict[tuple[Path, Path], set[str]], asked: Container[str | None]
    ) -> None:
        self._asked = asked  # the only values that anything will be joined on
        self._known: dict[str | None, dict[Path, _Known]] = defaultdict(lambda: defaultdict(_Known))
        self._sources = sources  # by key and field: the tools that give them, in any run

    def add(self, call: Call) -> None:
        arguments, result = _scalars(call.args), _structured(call.result)
        fields = _scalars(result)
        amounts = _amounts(arguments)
        for key, value in _joins(arguments):
            self._sources[key, ()].add(call.tool)
            if value not in self._asked:
                continue
            known = self._known[value][key]
            known.calls[call.tool] = known.calls.get(call.tool, 0) + 1
            known.last = call.tool
            known.results[call.tool] = (
                {} if any(value == text_of(one) for one in fields.values()) else fields
            )
            for path, amount in amounts:
                known.sums[call.tool, path] += amount
        for _, record in zip(range(_MOST_OBJECTS), _objects(result), strict=False):
            fields = _scalars(record)
            for key, value in _joins(fields):
                if len(key) == 1 and value in self._asked:
                    known = self._known[value][key]
                    known.seen_by.add(call.tool)
                    known.fields |= fields
                    for field in fields:
                        self._sources[key, field].add(call.tool)

    def facts(self, call: Call) -> Facts:
        found: Facts = {}
        arguments = _scalars(call.args)
        amounts = _amounts(arguments)
        for argument, value in _joins(arguments):
            entries = self._known.get(value, {})
            own = entries.get(argument) or _Known()
            found[Fact("count", argument, argument, (), (call.tool,))] = [
                own.calls.get(call.tool, 0)
            ]
            for path, amount in amounts:
                if path != argument:
                    total = round(amount + own.sums.get((call.tool, path), 0), 9)
                    found[Fact("sum", argument, argument, path, (call.tool,))] = [total]
            for key, known in entries.items():
                found[Fact("called", argument, key)] = sorted(known.calls)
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


class Pasts:
    """The facts of some of a log's calls. Each is worked out once, by playing its run."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._sources: dict[tuple[Path, Path], set[str]] = defaultdict(set)
        self._found: dict[int, Facts] = {}

    def of(self, calls: Mapping[int, Call]) -> dict[int, Facts]:
        """Both are by their places in the log."""
        self._play({at: call for at, call in calls.items() if call.run and at not in self._found})
        found = {at: self._found[at] for at in calls if at in self._found}
        named = {fact: self._with_tools(fact) for fact in set().union(*found.values())}
        return {at: {named[f]: v for f, v in facts.items() if v} for at, facts in found.items()}

    def _play(self, calls: Mapping[int, Call]) -> None:
        asked: dict[str, set[str | None]] = defaultdict(set)
        for call in calls.values():
            asked[call.run].update(value for _, value in _joins(_scalars(call.args)))
        runs = {run: _Run(self._sources, values) for run, values in asked.items()}
        last = {call.run: at for at, call in sorted(calls.items())}
        for at, call, _ in calls_in(self._blocks, runs=runs):
            if at in calls:
                self._found[at] = runs[call.run].facts(call)
            if at == last[call.run]:
                del runs[call.run]
            elif call.status == "ok":
                runs[call.run].add(call)

    def _with_tools(self, fact: Hashable) -> Hashable:
        if isinstance(fact, Fact) and fact.kind in ("field", "last"):
            return fact._replace(tools=tuple(sorted(self._sources[fact.key, fact.field])))
        return fact


def _amounts(arguments: dict[Path, Json]) -> list[tuple[Path, float]]:
    return [(p, v) for p, v in arguments.items() if type(v) in (int, float) and abs(v) < 1e18]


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
