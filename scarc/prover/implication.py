"""Whether every call that a rule blocks is blocked by some rule of a set.

A call that the rule blocks is built and run. If another rule blocks it, that rule joins the
question and the next call must avoid it. So a proof meets only the few rules that matter.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from random import Random
from typing import Literal, NamedTuple, TypeAlias, cast

from scarc.gate.matcher import Matcher
from scarc.prover.budget import SECONDS
from scarc.prover.lattice import options, slices
from scarc.prover.proof.cells import Fact, TooHard
from scarc.prover.proof.differences import beyond
from scarc.prover.proof.formula import Formula, Wish, blocked_calls, leaves
from scarc.prover.proof.lists import Search
from scarc.prover.proof.picks import narrowings
from scarc.prover.proof.search import Case
from scarc.prover.proof.subjects import is_plain_test
from scarc.prover.proof.tool_lists import without_idle_tools
from scarc.prover.witness.construction import call_in
from scarc.prover.witness.grounding import Ground, Grounder
from scarc.prover.witness.samples import samples
from scarc.prover.witness.variants import plainest, varied
from scarc.rules.alternatives import first_either
from scarc.rules.call import Request
from scarc.rules.context import example_context
from scarc.rules.evaluator import applies, blocks
from scarc.rules.model import (
    Or,
    Predicate,
    Rule,
    Subject,
    Test,
    all_of,
    conjuncts,
    is_simple,
    run_lists_in,
    tests_in,
)
from scarc.rules.runs.view import ExampleRun

Among: TypeAlias = Callable[[Rule], bool]

_SECONDS_PER_PIECE = 0.01  # is added, where a long list is proved value by value

_CASES = 12  # that are tried for a counterexample
_GROUNDS = 40  # runs, and shapes of filtered lists
_DOUBTS = 6
_CALLS_PER_CASE = 24  # for the first, and fewer for each later one
_RULES_BEFORE_SPLITTING = 8
_JOINING = 4  # rules that join a question with a past at once
_LOOKALIKES = 12
_REMEMBERED = 3
_FEW_TESTS = 4
_MANY_TESTS = 40
_FORMS = 16  # of each piece of an edited rule, that are tried before any proof
_FIRST_GUESSES = 5  # for each form
_DODGES = 16  # calls that are tried before a long rule joins the question


class Answer(NamedTuple):
    """`by` are the rules that a proof rests on. A refutation's `call` has been run."""

    status: Literal["proved", "refuted", "unknown"]
    by: tuple[Rule, ...] = ()
    call: Request | None = None

    @property
    def proved(self) -> bool:
        return self.status == "proved"

    @property
    def refuted(self) -> bool:
        return self.status == "refuted"


UNKNOWN = Answer("unknown")


class _Terms(NamedTuple):
    """What all the pieces of a question share. `deadline` is in the thread's processor time."""

    among: Among
    decided: bool
    rng: Random | None
    deadline: float
    is_split: bool = False

    def with_share(self, share: float) -> _Terms:
        """With only this part of the time that is left."""
        now = time.thread_time()
        return self._replace(deadline=now + (self.deadline - now) * share)


def implication(rule: Rule, others: Iterable[Rule]) -> Answer:
    """Modes and risks are not looked at: pass the rules that count."""
    return Prover(others).implication(rule)


def empty_listing(condition: Predicate) -> Subject | None:
    """A filtered list of the condition in which no element can surely be."""
    if all(map(is_simple, tests_in(condition))):
        return None
    with suppress(TooHard):
        return next(
            _search_for(condition, time.thread_time() + SECONDS).empty_listings(condition), None
        )
    return None


def _search_for(condition: Predicate, deadline: float) -> Search:
    return Search(run_lists_in(condition), samples, deadline)


def _is_long(rule: Rule, most_tests: int = _FEW_TESTS) -> bool:
    """Each `a | b` multiplies a rule's tests, and a pattern holds alternatives of its own."""
    tests = [*islice(tests_in(rule.condition), most_tests + 1)]
    return (
        len(tests) > most_tests
        or len(rule.tool_patterns) > _FEW_TESTS
        or any(
            first_either(test) or (test.op == "matches" and "|" in str(test.operand))
            for test in tests
        )
    )


def _is_worth_guessing(rule: Rule) -> bool:
    """Whether many calls cost less than one question that has this rule. A run is slow to build."""
    return _is_long(rule, _MANY_TESTS) and not run_lists_in(rule.condition)


class Prover:
    """Indexes rules once, for many questions about them."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(rules)
        # To index each case of an `a | b` takes far longer than to run the rule on a few calls.
        self._unindexed: list[Rule] = []
        indexed = []
        for number, rule in enumerate(self.rules):
            if first_either(rule.condition):
                self._unindexed.append(rule)
            else:
                indexed.append(Rule(str(number), rule.tools, rule.condition, rule.tool_patterns))
        self._matcher = Matcher(indexed)
        # A wide rule often covers a long run of others, all of which block the same calls.
        self._recent: deque[Rule] = deque(maxlen=_REMEMBERED)
        self.latest_call: Request | None = None  # that was built, and that its rule blocks

    def blockers(self, call: Request) -> Iterator[Rule]:
        for rule, _ in self._matcher.matching(
            call._replace(context=example_context(call.context)), ExampleRun(call)
        ):
            yield self.rules[int(rule.name)]
        yield from (rule for rule in self._unindexed if blocks(rule, call))

    def implication(
        self,
        rule: Rule,
        among: Among | None = None,
        *,
        decided: bool = False,
        rng: Random | None = None,
        seconds: float | None = None,
    ) -> Answer:
        """`among` says which rules count. With `decided`, calls that are only undecided do not.

        With `rng`, a refutation is a different call each time. `seconds` replaces `SECONDS`.
        """
        among = among or (lambda _: True)
        deadline = time.thread_time() + (SECONDS if seconds is None else seconds)
        terms = _Terms(among, decided, rng, deadline)
        earlier = self._named.get(rule.name)
        if earlier is None or earlier is rule or not among(earlier) or not _is_long(rule):
            return self._answer(without_idle_tools(rule), terms)
        rule = without_idle_tools(rule)
        try:
            pieces = beyond(
                rule, without_idle_tools(earlier), _search_for(rule.condition, deadline)
            )
        except TooHard:
            return UNKNOWN

        def shows(call: Request, decided: bool = True) -> bool:
            is_new = blocks(rule, call, decided=decided) and not blocks(earlier, call)
            return is_new and self.first_blocker(call, among) is None

        guesses = self._first_guesses(pieces, terms) if _is_worth_guessing(rule) else ()
        if call := next(filter(shows, guesses), None):
            return Answer("refuted", call=call)
        answer = self._in_pieces(pieces, terms, earlier)
        return UNKNOWN if answer.call and not shows(answer.call, decided) else answer

    def _first_guesses(self, pieces: list[Rule], terms: _Terms) -> Iterator[Request]:
        """A few calls for each of many forms, since one form's cases tend to fail alike."""
        terms, rng = terms.with_share(1 / 3)._replace(decided=True), terms.rng
        for _ in range(_FORMS):
            for piece in takewhile(lambda _: time.thread_time() < terms.deadline, pieces):
                form = plainest(varied(piece, rng) if rng else piece, rng)
                yield from _Question(self, form, terms._replace(rng=rng)).first_guesses()
            rng = rng or Random(0)

    def _answer(self, rule: Rule, terms: _Terms) -> Answer:
        try:
            answer = _Question(self, rule, terms).answer()
        except TooHard:
            return UNKNOWN
        if isinstance(answer, list):
            more = 0 if terms.is_split else _SECONDS_PER_PIECE * len(answer)
            return self._in_pieces(
                answer, terms._replace(deadline=terms.deadline + more, is_split=True)
            )
        self._recent.extendleft([one for one in answer.by[:_REMEMBERED] if one not in self._recent])
        return answer

    def _in_pieces(self, pieces: list[Rule], terms: _Terms, *known: Rule) -> Answer:
        """`known` cover what the pieces leave out. A hard piece leaves time for those after it."""
        by = {id(one): one for one in known}
        is_proved = True
        for piece in pieces:
            if time.thread_time() > terms.deadline:
                return UNKNOWN
            answer = self._answer(piece, terms if piece is pieces[-1] else terms.with_share(2 / 3))
            if answer.refuted:
                return answer
            is_proved = is_proved and answer.proved
            by.update((id(one), one) for one in answer.by)
        return Answer("proved", tuple(by.values())) if is_proved else UNKNOWN

    def is_plainly_covered(self, rule: Rule, among: Among) -> bool:
        """A quick proof from the tests as they are written, which most merged rules have."""

        def has_cover(piece: Rule) -> bool:
            near = islice(self.lookalikes(piece), _LOOKALIKES)
            return any(among(other) and _plainly_covers(other, piece) for other in near)

        if has_cover(rule):
            return True
        pieces = _pieces(rule)
        return bool(pieces) and all(map(has_cover, pieces))

    def is_counterexample(
        self, call: Request, rule: Rule, among: Among, *, decided: bool = False
    ) -> bool:
        """Whether the rule blocks the call, and none of those that count does."""
        return blocks(rule, call, decided=decided) and self.first_blocker(call, among) is None

    def first_blocker(self, call: Request, among: Among) -> Rule | None:
        recent = (one for one in self._recent if among(one) and blocks(one, call))
        return next(recent, None) or next(filter(among, self.blockers(call)), None)

    def lookalikes(self, rule: Rule) -> Iterator[Rule]:
        """Rules that share a test with this one, by its rarest tests first."""
        groups = [self._by_test.get(test, []) for test in (*_single_tests(rule), None)]
        return (other for group in sorted(groups, key=len) for other in group)

    def sliced(self, rule: Rule) -> list[Rule]:
        """The rule, with a range of it cut at every number that these rules compare with."""
        conditions = slices(rule.condition, filter(None, self._by_test))
        return [rule._replace(condition=condition) for condition in conditions]

    @cached_property
    def _named(self) -> dict[str, Rule]:
        """A rule that has one of these names is likely to be an edit of that rule."""
        return {rule.name: rule for rule in self.rules}

    @cached_property
    def _by_test(self) -> dict[Test | None, list[Rule]]:
        """Under None are all the rules, the shortest first."""
        index: dict[Test | None, list[Rule]] = {}
        for rule in sorted(self.rules, key=lambda rule: sum(1 for _ in tests_in(rule.condition))):
            for test in {*_single_tests(rule), None}:
                index.setdefault(test, []).append(rule)
        return index


class _Question:
    def __init__(self, prover: Prover, rule: Rule, terms: _Terms) -> None:
        self._prover, self._rule, self._among = prover, rule, terms.among
        self._decided, self._rng = terms.decided, terms.rng
        self._is_possible = False  # whether the latest attempt met a case
        self._has_past = bool(run_lists_in(rule.condition))
        self._goal = Wish(blocked_calls(rule), terms.decided)
        self._search = _search_for(rule.condition, terms.deadline)
        self._avoided: list[tuple[Rule, list[Wish]]] = []

    def answer(self) -> Answer | list[Rule]:
        """Or the pieces in which the rule is better taken. Raises TooHard."""
        has_tried_lookalikes = False
        while True:
            found = self._attempt()
            if isinstance(found, list):
                for other in found:
                    if _plainly_covers(other, self._rule):
                        return Answer("proved", (other,))
                    if pieces := self._pieces(other):
                        return pieces
                    self._avoid(other)
            elif found is not UNKNOWN or has_tried_lookalikes:
                return found
            else:
                # No call could be built, so none can point to the rule that covers this one.
                has_tried_lookalikes = True
                near = (r for r in self._prover.lookalikes(self._rule) if self._is_new(r))
                known = len(self._avoided)
                for other in islice(near, _LOOKALIKES):
                    self._avoid(other)
                if len(self._avoided) == known:
                    return UNKNOWN

    def first_guesses(self) -> Iterator[Request]:
        """A few calls that the rule may block, with no thought for the others."""
        with suppress(TooHard):
            yield from islice(self._guesses([]), _FIRST_GUESSES)

    def _pieces(self, blocker: Rule) -> list[Rule]:
        """A question that many rules have joined is slow, and so is split as soon as that shows."""
        rule = self._rule
        if len(self._avoided) == _RULES_BEFORE_SPLITTING:
            return _pieces(rule) or self._prover.sliced(rule)
        pieces = _pieces(rule) if len(self._avoided) == 1 else []
        return pieces if any(_plainly_covers(blocker, piece) for piece in pieces) else []

    def _is_new(self, other: Rule) -> bool:
        may_apply = self._rule.tool_patterns or any(applies(other, t) for t in self._rule.tools)
        return (
            bool(may_apply)
            and self._among(other)
            and all(other is not one for one, _ in self._avoided)
        )

    def _avoid(self, other: Rule) -> None:
        is_on_same_tools = _has_all_tools(other, self._rule)
        plain = without_idle_tools(other)
        wishes = [
            Wish(form.condition if is_on_same_tools else blocked_calls(form), holds=False)
            for form in (plain, *narrowings(plain, self._rule))
        ]
        self._avoided.append((other, wishes))

    def _is_proved_by(self, avoided: list[tuple[Rule, list[Wish]]]) -> bool:
        formulas = [wish.formula for wish in self._wishes(avoided)]
        return next(self._search.cases(formulas), None) is None

    def _wishes(self, avoided: list[tuple[Rule, list[Wish]]]) -> tuple[Wish, ...]:
        return self._goal, *(wish for _, wishes in avoided for wish in wishes)

    def _varied_cases(self, ground: Ground, count: int) -> Iterator[Case]:
        """The search leaves unreadable input until last, and it may be the only difference."""
        formulas: list[Formula] = [wish.formula for wish in ground.wishes]
        case = None
        for case in islice(self._search.cases(formulas), count):
            yield case
        facts = (leaf for leaf in leaves(formulas[0]) if case and isinstance(leaf, Fact))
        doubts = dict.fromkeys(fact for fact in facts if fact.holds and fact.kind != "present")
        for doubt in islice(doubts, _DOUBTS * count // _CASES):
            yield from islice(self._search.cases([*formulas, doubt]), 1)

    def _attempt(self) -> Answer | list[Rule]:
        """An answer, or more rules to avoid."""
        self._is_possible = False
        blockers: list[Rule] = []
        for call in self._guesses(blockers):
            if not blocks(self._rule, call, decided=self._decided):
                continue
            self._prover.latest_call = call
            if any(blocks(other, call) for other, _ in self._avoided):
                continue
            if (blocker := self._prover.first_blocker(call, self._among)) is None:
                return Answer("refuted", call=call)
            if self._has_past:  # each attempt builds a run anew, so few attempts are best
                others = (one for one in self._prover.blockers(call) if one is not blocker)
                return [blocker, *islice(filter(self._among, others), _JOINING - 1)]
            blockers.append(blocker)
            is_final = len(blockers) == _DODGES or _plainly_covers(blockers[0], self._rule)
            if is_final or not _is_worth_guessing(blockers[0]):
                break
        if blockers:
            return blockers[:1]
        return UNKNOWN if self._is_possible else Answer("proved", self._needed())

    def _guesses(self, blockers: list[Rule]) -> Iterator[Request]:
        """Calls that may show a difference. Once there are `blockers`, no other run is tried."""
        wishes = self._wishes(self._avoided)
        grounds: Iterable[Ground] = [Ground(wishes)]
        if not all(is_plain_test(test) for one in wishes for test in tests_in(one.condition)):
            self._is_possible = not self._is_proved_by(self._avoided)
            grounds = Grounder(self._search, self._rng).grounds(wishes) if self._is_possible else ()
        for later, ground in enumerate(islice(grounds, _GROUNDS), 1):
            for number, case in enumerate(self._varied_cases(ground, max(_CASES // later, 2))):
                self._is_possible = True
                yield from self._calls(case, ground, number, later)
            if blockers:
                return

    def _calls(self, case: Case, ground: Ground, number: int, later: int) -> Iterator[Request]:
        if self._rng is None:
            yield call_in(case, ground)
        rng = self._rng or Random(number + _CASES * (later - 1))
        count = _CALLS_PER_CASE // (number + 1) // later // (len(set(ground.run)) + 1)
        for _ in range(max(count, 2)):
            if time.thread_time() > self._search.deadline:
                raise TooHard
            yield call_in(case, ground, rng)

    def _needed(self) -> tuple[Rule, ...]:
        """Those of the avoided rules that the proof cannot do without."""
        kept = self._avoided
        with suppress(TooHard):
            for entry in self._avoided if len(kept) > 1 else ():
                fewer = [one for one in kept if one is not entry]
                if self._is_proved_by(fewer):
                    kept = fewer
        return tuple(other for other, _ in kept)


def _single_tests(rule: Rule) -> Iterator[Test]:
    """Its tests, with one for each value of a list."""
    return (one for test in tests_in(rule.condition) for one in cast("list[Test]", options(test)))


def _has_all_tools(other: Rule, rule: Rule) -> bool:
    has_patterns = set(rule.tool_patterns) <= set(other.tool_patterns)
    return has_patterns and all(applies(other, tool) for tool in rule.tools)


def _plainly_covers(other: Rule, rule: Rule) -> bool:
    parts = conjuncts(rule.condition)
    own = [_option_set(part) for part in parts]

    def is_implied(part: Predicate) -> bool:
        if any(one <= _option_set(part) for one in own):
            return True
        return isinstance(part, Or) and any({*conjuncts(one)} <= {*parts} for one in part.parts)

    return all(map(is_implied, conjuncts(other.condition))) and _has_all_tools(other, rule)


@lru_cache(maxsize=4096)
def _option_set(part: Predicate) -> frozenset[Predicate]:
    return frozenset(options(part))


def _pieces(rule: Rule) -> list[Rule]:
    """Rules that together block just what this one does, split at its longest list of options."""
    parts = conjuncts(rule.condition)
    choices = [options(part) for part in parts]
    longest = max(range(len(parts)), key=lambda at: len(choices[at]), default=None)
    if longest is not None and len(choices[longest]) > max(len(rule.tools), 1):
        before, after = parts[:longest], parts[longest + 1 :]
        return [rule._replace(condition=all_of(*before, one, *after)) for one in choices[longest]]
    by_tool = [rule._replace(tools=(tool,), tool_patterns=()) for tool in rule.tools]
    by_tool += [rule._replace(tools=(), tool_patterns=(one,)) for one in rule.tool_patterns]
    return by_tool if len(by_tool) > 1 else []
