"""Answers what a rule asks of a list of the run, from the list's table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from heapq import merge
from itertools import combinations, islice, repeat, takewhile

from scarc.rules.call import NO_RESULT
from scarc.rules.comparison import are_equal, judge_for
from scarc.rules.evaluator import applies
from scarc.rules.limits import (
    MAX_COMBINATIONS,
    MAX_KEPT_CALLS,
    TOO_MANY_COMBINATIONS,
    LimitExceeded,
)
from scarc.rules.model import (
    Past,
    Predicate,
    Subject,
    Test,
    Variable,
    constant,
    direct_steps,
    split_filters,
)
from scarc.rules.notation import subject_text
from scarc.rules.numbers import add
from scarc.rules.reading import Node, Reading
from scarc.rules.relations import Compiler, Getter, Locator, as_key, list_of, tried_on
from scarc.rules.runs.advice import not_seen
from scarc.rules.runs.elements import call_digest, restored_call, undecided_for
from scarc.rules.runs.keeper import ToolKeeper
from scarc.rules.runs.plans import Key, Plan, Planner, Use, use_of
from scarc.rules.runs.rows import MOST_UPS, STAND_IN_FOLDERS
from scarc.rules.runs.run import Run
from scarc.rules.runs.table import Matches, Packed, Table, unpack, within
from scarc.rules.runs.view import NO_RUN
from scarc.rules.values import Json, Outcome, Undecided, Unsupplied, number_of
from scarc.rules.views.path import resolve

_TOO_LONG = Undecided(f"the run is past the limit of {MAX_KEPT_CALLS:,} kept calls")
_NO_SHORT_CUT = object()


class Queries:
    """Compiles the subjects of one condition that begin with a list of the run."""

    def __init__(self, condition: Predicate) -> None:
        self._planner = Planner(condition)
        self._may_be_open = [plan for plan in self._planner.plans() if plan.past.name != "failed"]

    def count(self, subject: Subject, compiler: Compiler) -> Getter:
        return self._query(subject, "count", compiler).count

    def exists(self, subject: Subject, compiler: Compiler) -> Getter:
        """Of a list, or of one element of it."""
        if not split_filters(subject)[1]:
            return self._query(subject, "exists", compiler).exists
        locate, _ = self.element(subject, compiler)

        def outcome(reading: Reading) -> Outcome:
            value = locate(reading).value
            return not isinstance(value, Unsupplied) and (not isinstance(value, Undecided) or value)

        return outcome

    def total(self, subject: Subject, compiler: Compiler) -> Getter | None:
        """Gives numbers that add up to the sum of the subject, where its table has them ready."""
        is_ready = use_of(subject, is_summed=True) == "sum"
        return self._query(subject, "sum", compiler).total if is_ready else None

    def element(self, subject: Subject, compiler: Compiler) -> tuple[Locator, int]:
        """What finds the element, or for a sum the list; and how many of the steps that takes."""
        filters, tail = split_filters(subject)
        position = tail[0] if isinstance(tail[0], int) else None
        query = self._query(subject, use_of(subject), compiler)
        taken = len(filters) if position is None else len(filters) + 1
        # Tests that name the same element get one node, and so share the picks inside it.
        name = compiler.name_for(Subject(subject.steps[:taken], subject.root))
        return lambda reading: query.locate(reading, name, position), taken

    def ways_to_finish(self, reading: Reading) -> Iterator[frozenset[object]]:
        """Each choice of the TOOLS whose open calls count as having worked, but the empty one."""
        assert reading.past is not None
        choices: dict[object, None] = {}
        for plan in self._may_be_open:
            run = reading.past.run_for(plan)
            if not isinstance(run, Undecided):
                table = _open_table(run, plan, reading.past.own_step)
                if table.groups or table.ungrouped:
                    choices[_tools_of(plan.past)] = None
        if 2 ** len(choices) > MAX_COMBINATIONS:
            raise LimitExceeded(TOO_MANY_COMBINATIONS)
        for size in range(1, len(choices) + 1):
            yield from map(frozenset, combinations(choices, size))

    def _query(self, subject: Subject, use: Use, compiler: Compiler) -> _Query:
        return _Query(self._planner.plan(subject, use), subject, compiler)


class _Query:
    """One use of a list. A row of a group is in it, unless the plan has other tests to try."""

    def __init__(self, plan: Plan, subject: Subject, compiler: Compiler) -> None:
        filters, _ = split_filters(subject)
        self._plan, self._tools = plan, _tools_of(plan.past)
        inner, self._held = compiler.holding(filters)
        self._filters = [inner.condition(one.predicate) for one in filters]
        self._keys = [_wanted(key, compiler) for key in plan.keys]
        self._matches: list[Matches] = [
            _equals_variable if isinstance(key.other, Variable) else are_equal for key in plan.keys
        ]
        self._bound = compiler.value(plan.window.bound) if plan.window else None
        self._id, self._op = plan.id, plan.window.op if plan.window else ""
        self._lacking = Node(Unsupplied(not_seen(plan.past, filters)), ())

    def _sole_group(self, reading: Reading) -> Json:
        """The short cut for nearly every call: the one group that holds the whole answer.

        For a window it is the total inside it. None is for no rows, and all else is no short cut.
        """
        past = reading.past
        if past is None or self._plan.has_other_tests or reading.unfinished:
            return _NO_SHORT_CUT
        run, getters = past.run, self._keys
        if type(run) is not Run or run.kept > MAX_KEPT_CALLS or len(getters) > 2:
            return _NO_SHORT_CUT
        if len(getters) == 1:
            key = getters[0](reading)
            types: tuple[type, ...] = (type(key),)
        elif getters:
            key = getters[0](reading), getters[1](reading)
            types = type(key[0]), type(key[1])
        else:
            key = types = ()
        bound = self._bound(reading) if self._bound else 0
        table = run.tables.get(self._id)
        if table is None:
            return None
        if (
            table.ungrouped
            or types != table.types
            or type(bound) not in (int, float)
            or bound != bound
        ):
            return _NO_SHORT_CUT
        group = table.groups.get(key)
        return within(group, self._op, bound) if self._op and group else group

    def count(self, reading: Reading) -> Json:
        if (ready := self._sole_group(reading)) is not _NO_SHORT_CUT:
            return ready or 0
        found = self._found(reading)
        if isinstance(found, Undecided):
            return found
        count, members = self._tally(*found, reading)
        for _, outcome in members:
            if outcome is not True:
                return outcome
            count += 1
        return count

    def exists(self, reading: Reading) -> Outcome:
        if (ready := self._sole_group(reading)) is not _NO_SHORT_CUT:
            return ready is not None
        found = self._found(reading)
        if isinstance(found, Undecided):
            return found
        count, members = self._tally(*found, reading)
        if count:
            return True
        doubt: Outcome = False
        for _, outcome in members:
            if outcome is True:
                return True
            doubt = doubt or outcome
        return doubt

    def total(self, reading: Reading) -> Json:
        if (ready := self._sole_group(reading)) is not _NO_SHORT_CUT:
            return ready or 0
        found = self._found(reading)
        if isinstance(found, Undecided):
            return found
        total, members = self._tally(*found, reading)
        if not members:
            return total
        terms, steps = [total], direct_steps(Subject(self._plan.summed or ()))
        for element, outcome in members:
            if outcome is not True:
                return outcome
            terms += reading.scalars(element, steps)
        return terms

    def locate(self, reading: Reading, name: object, position: int | None) -> Node:
        if self._plan.layout != "rows" and (row := self._sole_group(reading)) is not _NO_SHORT_CUT:
            return self._lacking if row is None else self._node(row, reading)
        found = self._found(reading)
        if isinstance(found, Undecided):
            return Node(found, ())
        key = name, reading.unfinished, *(as_key(v, reading) for v in self._held(reading).values())
        node: Node | None = reading.answers.get(key)
        if node is None:
            members = self._members(*found, reading, is_backwards=position == -1)
            node = reading.answers[key] = self._at(members, name, position)
        return node

    def _at(self, members: Iterable[tuple[Node, Outcome]], name: object, at: int | None) -> Node:
        known = list(islice(members, 1 if at in (0, -1) else None))
        for _, outcome in known:
            if outcome is not True:
                return Node(outcome, ())
        if at is None:
            return list_of([(node, True) for node, _ in known], "", (name,))
        return known[at][0] if -len(known) <= at < len(known) else self._lacking

    def _found(
        self, reading: Reading
    ) -> tuple[list[Json], list[list[Packed]], Outcome] | Undecided:
        """The groups that the keys choose, the rows in no group, and True or why it is unsure."""
        values: list[Json] = [[] if (one := get(reading)) is None else one for get in self._keys]
        bound = self._bound(reading) if self._bound else 0
        if self._plan.has_other_tests:
            self._held(reading)  # a sum goes over these picks, whatever the run holds
        past = reading.past
        run = past.run_for(self._plan) if past else NO_RUN
        if isinstance(run, Undecided):
            return run
        if run.kept > MAX_KEPT_CALLS:
            return _TOO_LONG
        tables = [run.tables.get(self._plan.id)]
        if reading.unfinished and past and self._may_count_open(reading):
            tables.append(_open_table(run, self._plan, past.own_step))
        groups: list[Json] = []
        ungrouped = []
        for table in tables:
            if table:
                groups += table.groups_for(values, self._matches)
                if table.ungrouped:
                    ungrouped.append(table.ungrouped)
        if not groups:
            return groups, ungrouped, True
        sureness: Outcome = True
        for value in values:
            if isinstance(value, Undecided):
                sureness = Undecided(value.why)
        if window := self._plan.window:
            number = bound if bound is None or isinstance(bound, Undecided) else number_of(bound)
            if bound is None:
                groups = []
            elif isinstance(number, Undecided):
                sureness = Undecided(number.why)
            elif number is None:
                sureness = Undecided(f"{subject_text(window.bound)} is not a number")
            else:
                totals = [within(group, window.op, number) for group in groups]
                groups = [total for total in totals if total is not None]
        return groups, ungrouped, sureness

    def _may_count_open(self, reading: Reading) -> bool:
        return self._tools in reading.unfinished and self._plan.past.name != "failed"

    def _tally(
        self, groups: list[Json], ungrouped: list[list[Packed]], sureness: Outcome, reading: Reading
    ) -> tuple[Json, Iterable[tuple[Node, Outcome]]]:
        """The total that the groups hold ready, and the elements that are still to be counted."""
        if self._plan.layout == "rows":
            return 0, self._members(groups, ungrouped, sureness, reading, is_backwards=True)
        if groups and sureness is not True:
            return 0, [(self._lacking, sureness)]
        total = reduce(add, groups) if groups else 0
        if not ungrouped:
            return total, ()
        return total, self._members([], ungrouped, True, reading, is_backwards=True)

    def _members(
        self,
        groups: list[Json],
        ungrouped: list[list[Packed]],
        sureness: Outcome,
        reading: Reading,
        *,
        is_backwards: bool,
    ) -> Iterator[tuple[Node, Outcome]]:
        """The elements for which no filter is false, in order, each with what the filters say."""
        plan = self._plan
        lists = [
            (rows if plan.layout == "rows" else [rows], plan.has_other_tests) for rows in groups
        ]
        lists += [(rows, True) for rows in ungrouped]
        each = [
            zip(reversed(rows) if is_backwards else rows, repeat(is_open))
            for rows, is_open in lists
        ]
        held = None
        for row, must_be_tried in each[0] if len(each) == 1 else merge(*each, reverse=is_backwards):
            element = self._node(row, reading)
            outcome = True if must_be_tried else sureness
            for condition in self._filters if must_be_tried else ():
                held = self._held(reading) if held is None else held
                found = tried_on(element, condition, reading, held)
                if found is not True:  # a doubt about an element is no lack of one
                    outcome = found and Undecided(found.why)
                if found is False:
                    break
            if outcome is not False:
                yield element, element.value if isinstance(element.value, Undecided) else outcome

    def _node(self, row: Packed, reading: Reading) -> Node:
        """One node for each row, so that the tests on an element share the picks inside it."""
        node: Node | None = reading.answers.get(row)
        if node is None:
            element = unpack(row)
            if isinstance(element, str):
                element = undecided_for(element)
            elif self._plan.past.name != "seen":
                element = restored_call(element)
                if "same" in element:
                    element["same"] = element["same"] == _own_digest(reading)
            node = reading.answers[row] = Node(element, (row[:8], len(reading.answers)))
        return node


def _tools_of(past: Past) -> object:
    return past.tools, past.tool_patterns


def _open_table(run: Run, plan: Plan, own_step: int) -> Table:
    """The run's open calls, as if they had worked and given no result. A call never sees itself."""
    table, last = (not own_step and run.open_tables.get(plan.id)) or (Table(), 0)
    for step in reversed(list(takewhile(last.__lt__, reversed(run.open)))):
        begun = run.open[step]
        if step != own_step and applies(plan.past, begun[2]):
            keeper = ToolKeeper(begun[2], [plan])
            for _, *row in keeper.finished(step, begun, "ok", "", NO_RESULT)[2]:
                table.add(*row)  # type: ignore[arg-type]
        last = step
    if not own_step:
        run.open_tables[plan.id] = table, last
    return table


def _wanted(key: Key, compiler: Compiler) -> Getter:
    """Gives what a key must be: a scalar, a list of which any will do, or Undecided."""
    other = key.other
    if other is None:
        return _own_digest
    if isinstance(other, Variable):
        return lambda reading: _given(other, reading)
    get = compiler.value(other)
    if key.is_path:
        return lambda reading: _spellings(get(reading), reading)
    return get


def _given(variable: Variable, reading: Reading) -> Json:
    values = reading.every_value(variable, ())
    return values[0] if len(values) == 1 else values


def _equals_variable(stored: Json, given: Json) -> Outcome:
    return judge_for(Test(Subject(("",)), "==", constant(given)))(stored, Reading("", {}))


def _spellings(path: Json, reading: Reading) -> Json:
    """A path as it is, and as it would be filed had it been given from `$cwd` or `$home`."""
    if not isinstance(path, str):
        return [] if path is None else path
    inside = path.rstrip("/") + "/"
    return [path] + [
        (stand_in + inside[len(folder) :]).rstrip("/")
        for folder, stand_in in _stand_ins(*reading.folders)
        if inside.startswith(folder)
    ]


@lru_cache(maxsize=64)
def _stand_ins(cwd: str, home: str) -> list[tuple[str, str]]:
    """Each folder from which a filed path may start, and what stands for it. Both end in `/`."""
    starts = [start + "/.." * ups for start in ".~" for ups in range(MOST_UPS + 1)]
    return [
        (resolve(start, cwd, home).rstrip("/") + "/", resolve(start, *STAND_IN_FOLDERS) + "/")
        for start in starts
    ]


def _own_digest(reading: Reading) -> str:
    if _own_digest not in reading.answers:
        reading.answers[_own_digest] = call_digest(reading.tool, reading.arguments.value)
    return str(reading.answers[_own_digest])
