"""Rewrites a question about listings as one about a few elements, whose values can be built.

Under a plan, counts become numbers, sums become amounts, and `[N]` becomes one of the elements.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, product
from random import Random
from typing import NamedTuple, cast

from scarc.prover.proof.checks import FALSE, TRUE, UNDECIDED
from scarc.prover.proof.domains import domain_of
from scarc.prover.proof.elements import standing_wishes
from scarc.prover.proof.formula import Wish, ordered
from scarc.prover.proof.lists import Search
from scarc.prover.proof.search import Case
from scarc.prover.proof.subjects import SOME_ELEMENT, Listing, listings, names_an_element
from scarc.prover.witness.plans import (
    Kind,
    Plan,
    fitting_plans,
    is_doubtful,
    members_of,
    sure_count,
)
from scarc.rules.evaluator import applies
from scarc.rules.model import (
    ALWAYS,
    NEVER,
    And,
    AnyPart,
    Arithmetic,
    Either,
    Move,
    Not,
    Past,
    Predicate,
    Step,
    Subject,
    Sum,
    Term,
    Test,
    Variable,
    all_of,
    any_of,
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
_STANDINGS = 3000
_FAILURES = 12  # plans that fail take the place of one that does not


class Ground(NamedTuple):
    """`run` has a subject for each earlier call, in order. One that is repeated is the same."""

    wishes: tuple[Wish, ...]
    run: tuple[Subject, ...] = ()
    needs_results: bool = False


class Grounder:
    def __init__(self, search: Search, rng: Random | None) -> None:
        self._search, self._rng = search, rng
        self._plans: dict[Ground, tuple[list[Ground | None], Iterator[Ground | None]]] = {}
        self._cases: dict[Ground, Iterator[Case]] = {}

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
            if planned := known[at]:
                yield from self._below(planned, max(width // (at + 1), 1))

    def _planned(self, ground: Ground, found: tuple[Listing, ...]) -> Iterator[Ground | None]:
        """None stands for many plans that failed, since the fault may be an earlier source's."""
        begun = self._cases.pop(ground, None)
        if not (cases := [*islice(begun or self._cases_of(ground), _CASES)]):
            return
        conditions = [wish.condition for wish in ground.wishes]
        plans = fitting_plans(found, conditions, cases, lambda: self._kinds_of(found))
        if self._rng:
            first = [*islice(plans, 6)]
            plans = chain(self._rng.sample(first, len(first)), plans)
        failures = 0
        for plan in plans:
            planned = _without_stand_in_listings(
                _Rewriter(found, plan, len(ground.run)).applied(ground)
            )
            if case := next(later := self._cases_of(planned), None):
                self._cases[planned] = chain([case], later)
                yield planned
            elif (failures := failures + 1) % _FAILURES == 0:
                yield None

    def _cases_of(self, ground: Ground) -> Iterator[Case]:
        return self._search.cases([wish.formula for wish in (*ground.wishes, *_GIVEN)])

    def _kinds_of(self, found: tuple[Listing, ...]) -> list[Kind]:
        if not (kinds := _known_kinds(found)):
            kinds[:] = [*islice(self._kinds(found), _KINDS)]
        return kinds

    def _kinds(self, found: tuple[Listing, ...]) -> Iterator[Kind]:
        pasts = [one.past for one in found if one.past]
        names = chain(*((*past.tools, *map(_instance, past.tool_patterns)) for past in pasts))
        by_use = {tuple(applies(past, name) for past in pasts): name for name in [*names][::-1]}
        tools = [*by_use.values()][::-1] or [""]
        for outcomes in ((TRUE, FALSE), (TRUE, FALSE, UNDECIDED)):
            for tool in tools:
                each = (outcomes if _holds(one, tool) else (FALSE,) for one in found)
                for standings in islice(product(*each), _STANDINGS):
                    if outcomes[-1] == UNDECIDED and UNDECIDED not in standings:
                        continue
                    kinds = (Kind(tool, standings, is_split) for is_split in (False, True))
                    if set(standings) != {FALSE}:
                        yield from islice((one for one in kinds if self._can_be(found, one)), 1)

    def _can_be(self, found: tuple[Listing, ...], kind: Kind) -> bool:
        wishes = _Rewriter(found, ((kind, 1),), 0).element_wishes()
        return next(self._search.cases([wish.formula for wish in wishes]), None) is not None


@lru_cache(maxsize=1024)
def _known_kinds(found: tuple[Listing, ...]) -> list[Kind]:
    """A place for the kinds of these listings, which many questions meet."""
    return []


def _without_stand_in_listings(ground: Ground) -> Ground:
    """A filter on a value that is unsupplied or absent has only one plan."""
    for stand_in, plan in ((UNSUPPLIED, None), (ABSENT, ())):
        while found := _next_listings(ground, stand_in):
            ground = _Rewriter(found, plan, len(ground.run)).applied(ground)
    return ground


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


def _next_listings(ground: Ground, inside: Subject | None = None) -> tuple[Listing, ...]:
    """All the listings of one source, whose base needs no plan any more."""
    each = dict.fromkeys(one for wish in ground.wishes for one in _unplanned(wish.condition))
    found = [one for one in each if inside is None or one.base.root == inside.root]
    # Those of the run come first, since their elements may hold the others.
    # Calls come before `seen`, since a plan with few calls has few results that are seen unasked.
    first = min(found, key=lambda one: (one.past is None, not one.is_of_calls), default=None)
    return tuple(one for one in found if first and one.source == first.source)


@lru_cache(maxsize=4096)
def _unplanned(condition: Predicate) -> list[Listing]:
    """The first listing on each subject's way."""
    found: list[Listing] = []
    for subject in dict.fromkeys(subjects_in(condition)):
        own = (listing for listing, rest in listings(subject) if not _is_element(listing, rest))
        found += () if uses_element(subject) else islice(own, 1)
    return found


def _is_element(listing: Listing, rest: tuple[Step, ...]) -> bool:
    return not listing.filters and names_an_element(rest)


def _number(value: int) -> Subject:
    return Subject((), Arithmetic((value, 0), "+"))


class _Rewriter:
    """Puts one plan into wishes."""

    def __init__(self, found: tuple[Listing, ...], plan: Plan, calls_before: int) -> None:
        self._found, self._plan = found, plan
        self._members = {one: members_of(plan, at) for at, one in enumerate(found)}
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
        rewritten = (one._replace(condition=self._condition(one.condition)) for one in wishes)
        return ground._replace(wishes=tuple(rewritten), run=(*ground.run, *self._run))

    def _condition(self, condition: Predicate) -> Predicate:
        is_touched = any(one in self._members for one in _unplanned(condition))
        if is_touched or self._found[0].past is None:
            return _folded(self._rewritten(condition))
        return condition

    def element_wishes(self) -> Iterator[Wish]:
        first = self._found[0]
        kinds = [kind for kind, size in self._plan or () for _ in range(size)]
        if first.past is None and first.base != UNSUPPLIED:
            size = Test(first.base.then(Move.LEN), "==" if kinds else ">=", len(kinds))
            yield Wish(size, True, self._plan is not None)
        for at, element in self._elements.items():
            yield from self._about(element, kinds[at])

    def _about(self, element: Subject, kind: Kind) -> Iterator[Wish]:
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
            return ALWAYS if sure_count(members) else _UNDECIDED if is_doubtful(members) else NEVER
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
            is_doubtful(members) and not (index in (0, -1) and members[index].is_sure)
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
            return UNSUPPLIED if is_doubtful(members) else _number(sure_count(members))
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
        use = self._use(part)
        if use is None or (use[1] and not isinstance(use[1][0], str)):
            inner = self._rewritten(part)
            return UNSUPPLIED if inner.root == UNSUPPLIED.root else Subject((), Sum(inner))
        members, rest = self._members[use[0]], use[1]
        if members is None or is_doubtful(members):
            return UNSUPPLIED
        terms: list[Term] = [0]
        for start, size, _ in members:
            for at in range(start, start + (1 if use[0].past else size)):
                one = Subject((), Sum(self._elements[at].then(*rest)))
                terms.append(Subject((), Arithmetic((one, size if use[0].past else 1), "*")))
        return Subject((), Arithmetic((*terms, 0), "+" * len(terms)))


def _folded(condition: Predicate) -> Predicate:
    """Without the tests that a settled one makes idle, whose listings then need no plan."""
    if isinstance(condition, Not):
        part = _folded(condition.part)
        return NEVER if part == ALWAYS else ALWAYS if part == NEVER else Not(part)
    if isinstance(condition, Test):
        return condition
    join, decisive = (all_of, NEVER) if isinstance(condition, And) else (any_of, ALWAYS)
    parts = [*map(_folded, condition.parts)]
    return decisive if decisive in parts else join(*parts)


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
