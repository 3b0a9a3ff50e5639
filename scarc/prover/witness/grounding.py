"""Rewrites a question about listings as one about a few elements, whose values can be built.

A plan says which elements one source has, and how each stands to each listing of it. Counts then
become numbers, sums become amounts, and `[N]` becomes one of the elements.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from random import Random
from typing import NamedTuple, cast

from scarc.prover.proof.cells import Fact, cell_for
from scarc.prover.proof.checks import FALSE, TRUE, UNDECIDED
from scarc.prover.proof.domains import domain_of
from scarc.prover.proof.elements import standing_wishes
from scarc.prover.proof.formula import Wish, ordered
from scarc.prover.proof.lists import Search
from scarc.prover.proof.scalars import landmarks
from scarc.prover.proof.search import Case
from scarc.prover.proof.subjects import SOME_ELEMENT, Listing, listings, names_an_element
from scarc.rules.evaluator import applies
from scarc.rules.model import (
    ALWAYS,
    NEVER,
    AnyPart,
    Arithmetic,
    Either,
    Move,
    Past,
    Predicate,
    Step,
    Subject,
    Sum,
    Term,
    Test,
    Variable,
    map_children,
    map_tests,
    subjects_in,
    uses_element,
)

# Stand-ins for values that a plan settles. No rule can spell these names.
UNSUPPLIED = Subject((), Variable("?"))
ABSENT = Subject((), Variable("-"))
_GIVEN = (
    Wish(Test(UNSUPPLIED.then(Move.LEN), ">=", 0), decided=True, holds=False),
    Wish(Test(ABSENT.then(Move.LEN), "==", 0), decided=True),
    Wish(Test(ABSENT, "exists"), holds=False),
)
_UNDECIDED = Test(UNSUPPLIED, "==", 0)

_WIDTHS = (1, 3, 12, 60)  # plans that are tried for each source, in each round
_CASES = 6
_KINDS = 14
_SEQUENCES = 3000
_LONGEST = 2000  # elements


class Ground(NamedTuple):
    """`run` has a subject for each earlier call, in order. One that is repeated is the same."""

    wishes: tuple[Wish, ...]
    run: tuple[Subject, ...] = ()
    needs_results: bool = False


class _Kind(NamedTuple):
    """An element's tool, and its standing in each listing. A split one has a list in a field."""

    tool: str
    standings: tuple[int, ...]
    is_split: bool = False


_Plan = tuple[tuple[_Kind, int], ...] | None  # how many of each in turn; None for no list at all


class Grounder:
    def __init__(self, search: Search, rng: Random | None) -> None:
        self._search, self._rng = search, rng
        self._sources: dict[tuple[Listing, ...], list[_Kind]] = {}
        self._plans: dict[Ground, tuple[list[Ground], Iterator[Ground]]] = {}

    def grounds(self, wishes: Sequence[Wish]) -> Iterator[Ground]:
        """The plainest first. Raises TooHard."""
        start = Ground(tuple(one._replace(condition=ordered(one.condition)) for one in wishes))
        subjects = (one for wish in wishes for one in subjects_in(wish.condition))
        start = start._replace(needs_results=any(map(_may_read_a_result, subjects)))
        given: set[Ground] = set()
        firsts = (one._replace(condition=by_one_choice(one.condition)) for one in start.wishes)
        starts = dict.fromkeys([start._replace(wishes=tuple(firsts)), start])
        for width, origin in product(_WIDTHS, starts):
            for ground in self._below(origin, width):
                if ground not in given:
                    given.add(ground)
                    yield ground

    def _below(self, ground: Ground, width: int) -> Iterator[Ground]:
        found = _next_listings(ground)
        if not found:
            wishes = (one._replace(condition=_single(one.condition)) for one in ground.wishes)
            yield ground._replace(wishes=(*wishes, *_GIVEN))
            return
        known, more = self._plans.setdefault(ground, ([], self._planned(ground, found)))
        for at in range(width):
            known += islice(more, at + 1 - len(known)) if at >= len(known) else ()
            if at >= len(known):
                return
            yield from self._below(known[at], max(width // (at + 1), 1))

    def _planned(self, ground: Ground, found: tuple[Listing, ...]) -> Iterator[Ground]:
        formulas = [wish.formula for wish in (*ground.wishes, *_GIVEN)]
        cases = [*islice(self._search.cases(formulas), _CASES)]
        plans = self._fitting(found, cases) if cases else iter(())
        if self._rng:
            first = [*islice(plans, 6)]
            plans = chain(self._rng.sample(first, len(first)), plans)
        for plan in plans:
            planned = _Rewriter(found, plan, len(ground.run)).applied(ground)
            formulas = [wish.formula for wish in (*planned.wishes, *_GIVEN)]
            if next(self._search.cases(formulas), None):
                yield planned

    def _fitting(self, found: tuple[Listing, ...], cases: list[Case]) -> Iterator[_Plan]:
        """Plans that agree with what some case says of the listings."""

        def fits(plan: _Plan) -> bool:
            return any(
                all(_agrees(case, one, _members(plan, at)) for at, one in enumerate(found))
                for case in cases
            )

        if fits(()):
            yield ()
        if found not in self._sources:
            self._sources[found] = [*islice(self._kinds(found), _KINDS)]
        sizes = _sizes(found, cases)
        groups = [(kind, size) for kind in self._sources[found] for size in sizes]
        for length in (1, 2, 3):
            plans = sorted(islice(product(groups, repeat=length), _SEQUENCES), key=_oddness)
            yield from filter(fits, plans)
            if length == 1 and found[0].past is None and fits(None):
                yield None

    def _kinds(self, found: tuple[Listing, ...]) -> Iterator[_Kind]:
        pasts = [one.past for one in found if one.past]
        names = chain(*((*past.tools, *map(_instance, past.tool_patterns)) for past in pasts))
        by_use = {tuple(applies(past, name) for past in pasts): name for name in [*names][::-1]}
        tools = [*by_use.values()][::-1] or [""]
        for outcomes in ((TRUE, FALSE), (TRUE, FALSE, UNDECIDED)):
            for tool in tools:
                each = (outcomes if _holds(one, tool) else (FALSE,) for one in found)
                for standings in islice(product(*each), _SEQUENCES):
                    if outcomes[-1] == UNDECIDED and UNDECIDED not in standings:
                        continue
                    kinds = (_Kind(tool, standings, is_split) for is_split in (False, True))
                    if set(standings) != {FALSE}:
                        yield from islice((one for one in kinds if self._can_be(found, one)), 1)

    def _can_be(self, found: tuple[Listing, ...], kind: _Kind) -> bool:
        wishes = _Rewriter(found, ((kind, 1),), 0).element_wishes()
        return next(self._search.cases([wish.formula for wish in wishes]), None) is not None


def by_one_choice(part: AnyPart, choice: Subject | None = None) -> AnyPart:
    """With `a` for each `a | b`, or `choice` if it has that. This makes a much smaller question."""
    if isinstance(part, Subject) and isinstance(part.root, Either):
        options = part.root.alternatives
        chosen = choice if choice is not None and choice in options else options[0]
        return cast(AnyPart, by_one_choice(chosen.then(*part.steps), choice))
    changed: AnyPart = map_children(part, lambda child: by_one_choice(child, choice))
    return changed


def _may_read_a_result(subject: Subject) -> bool:
    is_seen = isinstance(subject.root, Past) and subject.root.name == "seen"
    return is_seen or "result" in subject.steps or Move.ANY in subject.steps


def _instance(pattern: str) -> str:
    return "tool" if pattern == "*" else pattern.replace("*", "x")


def _holds(listing: Listing, tool: str) -> bool:
    return listing.past is None or applies(listing.past, tool)


def _next_listings(ground: Ground) -> tuple[Listing, ...]:
    """All the listings of one source, whose base needs no plan any more."""
    found: dict[Listing, None] = {}
    for subject in (one for wish in ground.wishes for one in subjects_in(wish.condition)):
        own = (listing for listing, rest in listings(subject) if not _is_element(listing, rest))
        if not uses_element(subject):
            found.update(dict.fromkeys(islice(own, 1)))
    # Those of the run come first, since their elements may hold the others.
    first = min(found, key=lambda one: one.past is None, default=None)
    return tuple(one for one in found if first and one.source == first.source)


def _is_element(listing: Listing, rest: tuple[Step, ...]) -> bool:
    return not listing.filters and names_an_element(rest)


def _sizes(found: tuple[Listing, ...], cases: list[Case]) -> list[int]:
    """The counts at which tests turn."""
    counts = {one.subject.then(Move.LEN) for one in found}
    demands = [
        demand
        for case in cases
        for cell, demand, _ in case.claims
        if not counts.isdisjoint(dict(cell.total or ()) or [cell.subject])
    ]
    near = {int(point) for point in landmarks(demands, counts=True)}
    return sorted({1, *(size for size in near if 1 < size <= _LONGEST)})[:6]


def _oddness(plan: Sequence[tuple[_Kind, int]]) -> tuple[int, int, int]:
    kinds = [kind for kind, _ in plan]
    doubtful = sum(1 for kind in kinds if UNDECIDED in kind.standings)
    return sum(1 for kind in kinds if kind.is_split), doubtful, sum(size for _, size in plan)


class _Member(NamedTuple):
    """Like elements in a listing, which begin at `start` among all of its source's."""

    start: int
    size: int
    is_sure: bool


def _members(plan: _Plan, at: int) -> list[_Member] | None:
    if plan is None:
        return None
    members, start = [], 0
    for kind, size in plan:
        if kind.standings[at] != FALSE:
            members.append(_Member(start, size, kind.standings[at] == TRUE))
        start += size
    return members


def _count(members: list[_Member] | None) -> int:
    return sum(one.size for one in members or () if one.is_sure)


def _is_doubtful(members: list[_Member] | None) -> bool:
    return members is None or not all(one.is_sure for one in members)


def _agrees(case: Case, listing: Listing, members: list[_Member] | None) -> bool:
    if isinstance(listing.base.root, Either):
        return True
    demands = case.common.get(cell_for(listing.subject.then(Move.LEN)), ())
    is_denied = Fact("undecided", listing.subject, not _is_doubtful(members)) in case.facts
    return not is_denied and all(demand.is_met(_count(members)) for demand in demands)


def _number(value: int) -> Subject:
    return Subject((), Arithmetic((value, 0), "+"))


class _Rewriter:
    """Puts one plan into wishes."""

    def __init__(self, found: tuple[Listing, ...], plan: _Plan, calls_before: int) -> None:
        self._found, self._plan = found, plan
        self._members = {one: _members(plan, at) for at, one in enumerate(found)}
        self._elements: dict[int, Subject] = {}
        self._run: list[Subject] = []
        first, start = found[0], 0
        for kind, size in plan or ():
            if first.past:
                past = Past(first.past.name, (kind.tool,))
                self._elements[start] = Subject((SOME_ELEMENT + calls_before + start,), past)
                self._run += [self._elements[start]] * size
            else:
                self._elements.update((at, first.element(at)) for at in range(start, start + size))
            start += size

    def applied(self, ground: Ground) -> Ground:
        wishes = (*ground.wishes, *self.element_wishes())
        rewritten = (one._replace(condition=self._rewritten(one.condition)) for one in wishes)
        return ground._replace(wishes=tuple(rewritten), run=(*ground.run, *self._run))

    def element_wishes(self) -> Iterator[Wish]:
        first = self._found[0]
        kinds = [kind for kind, size in self._plan or () for _ in range(size)]
        if first.past is None and first.base != UNSUPPLIED:
            size = Test(first.base.then(Move.LEN), "==" if kinds else ">=", len(kinds))
            yield Wish(size, True, self._plan is not None)
        for at, element in self._elements.items():
            yield from self._about(element, kinds[at])

    def _about(self, element: Subject, kind: _Kind) -> Iterator[Wish]:
        first = self._found[0]

        def place(steps: tuple[Step, ...], pick: int) -> Subject:
            keys = next((at for at, step in enumerate(steps) if type(step) is not str), len(steps))
            if kind.is_split and keys > (1 if first.is_of_calls else 0):
                steps = (*steps[:keys], pick, *steps[keys:])
            return element.then(*steps)

        pairs = zip(self._found, kind.standings, strict=True)
        yield from standing_wishes([pair for pair in pairs if _holds(pair[0], kind.tool)], place)
        if first.is_of_calls:
            yield Wish(Test(element.then("tool"), "==", kind.tool), True)
        if first.is_of_calls and first.source == "failed":
            yield Wish(Test(element.then("result", Move.LEN), ">=", 0), True)

    def _rewritten(self, part: AnyPart) -> AnyPart:
        found: Predicate | Subject | None = None
        if isinstance(part, Test) and part.op == "exists":
            found = self._existence(part.subject)
        elif isinstance(part, Subject) and isinstance(part.root, Sum):
            found = self._sum(part.root.part)
        elif isinstance(part, Subject):
            found = self._value(part)
        return map_children(part, self._rewritten) if found is None else cast(AnyPart, found)

    def _use(self, subject: Subject) -> tuple[Listing, tuple[Step, ...]] | None:
        for listing, rest in listings(subject):
            if listing in self._members and not _is_element(listing, rest):
                return listing, map_children(Subject(rest), self._rewritten).steps
        return None

    def _existence(self, subject: Subject) -> Predicate | None:
        if (use := self._use(subject)) is None:
            return None
        members, rest = self._members[use[0]], use[1]
        if not rest:
            return ALWAYS if _count(members) else _UNDECIDED if _is_doubtful(members) else NEVER
        element = self._chosen(*use)
        if element is None:
            return _UNDECIDED
        is_whole = use[0].past is not None and len(rest) == 1 and element != UNSUPPLIED
        return ALWAYS if is_whole else None

    def _chosen(self, listing: Listing, rest: tuple[Step, ...]) -> Subject | None:
        """The element that the steps go into, or None if that is undecided."""
        members = self._members[listing]
        index = rest[0] if rest and isinstance(rest[0], int) else None
        if members is None or (
            _is_doubtful(members) and not (index in (0, -1) and members[index].is_sure)
        ):
            return None
        places = [
            one.start + (0 if listing.past else at) for one in members for at in range(one.size)
        ]
        if -len(places) <= (index or 0) < len(places):
            return self._elements[places[index or 0]]
        return UNSUPPLIED if listing.past else ABSENT

    def _value(self, subject: Subject) -> Subject | None:
        if (use := self._use(subject)) is None:
            return self._picked(subject)
        members, rest = self._members[use[0]], use[1]
        if rest[:1] == (Move.LEN,):
            return UNSUPPLIED if _is_doubtful(members) else _number(_count(members))
        element = self._chosen(*use) or UNSUPPLIED
        return element.then(*(rest[1:] if rest and isinstance(rest[0], int) else rest))

    def _picked(self, subject: Subject) -> Subject | None:
        """What the rule picks from a list that it also filters is taken to be the first."""
        base = self._found[0].base
        size, is_own = len(base.steps), self._found[0].past is None and bool(self._elements)
        if is_own and subject.root == base.root and subject.steps[:size] == base.steps:
            rest = map_children(Subject(subject.steps[size:]), self._rewritten).steps
            if not rest or isinstance(rest[0], str):
                return self._elements[0].then(*rest)
        return None

    def _sum(self, part: Subject) -> Subject | None:
        if (use := self._use(part)) is None:
            return None
        members, rest = self._members[use[0]], use[1]
        if rest and not isinstance(rest[0], str):
            return None
        if members is None or _is_doubtful(members):
            return UNSUPPLIED
        terms: list[Term] = [0]
        for start, size, _ in members:
            for at in range(start, start + (1 if use[0].past else size)):
                one = Subject((), Sum(self._elements[at].then(*rest)))
                terms.append(Subject((), Arithmetic((one, size if use[0].past else 1), "*")))
        return Subject((), Arithmetic((*terms, 0), "+" * len(terms)))


def _single(condition: Predicate) -> Predicate:
    """As if each list that is summed, or searched by a test of two subjects, had one element."""

    def single(subject: Subject) -> Subject:
        if isinstance(subject.root, Sum):
            part = single(subject.root.part)
            is_absent = part.root == ABSENT.root and Move.LEN not in part.steps
            return _number(0) if is_absent else Subject((), Arithmetic((part, 0), "+"))
        steps = tuple(step for step in subject.steps if step is not Move.EACH)
        return map_children(Subject(steps, subject.root), single)

    def simpler(test: Test, _: bool) -> Predicate:
        subject, op, operand = test
        is_calculated = domain_of(subject).kind == "number"
        if is_calculated and isinstance(operand, Variable):
            test = Test(subject, op, Subject((), operand))
        is_related = is_calculated or isinstance(operand, Subject)
        return map_children(test, single) if is_related else test

    return map_tests(condition, simpler)
