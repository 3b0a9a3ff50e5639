"""Finds the rule that blocks a call: the index selects candidates, and the evaluator decides."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from scarc.gate.index import Branch, Lookup
from scarc.gate.needs import needs_of
from scarc.gate.plan import PendingRule, make_plan
from scarc.gate.verdict import Verdict, blocked_by, past_limit, warning_of
from scarc.rules.arguments import NUMBERS_AND_NULL, SURELY_SMALL, read_arguments
from scarc.rules.call import Request
from scarc.rules.evaluator import Condition, applies
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Predicate, Rule, Subject, Test, conjuncts, run_lists_in, strictness
from scarc.rules.patterns import tool_matches
from scarc.rules.reading import Reading
from scarc.rules.values import CONTAINERS, Json, Outcome

if TYPE_CHECKING:
    from typing import Protocol

    from scarc.rules.runs.view import RunView

    class Matching(Protocol):
        """What a gate needs of a `Matcher`."""

        rules: tuple[Rule, ...]

        @property
        def history_rules(self) -> list[Rule]: ...

        def check(self, request: RequestFields, past: RunView | None = None, /) -> Verdict: ...


# A `Request`, or a bare tuple of its fields: naming them would add a tenth to a typical check.
RequestFields: TypeAlias = tuple[str, Json, Mapping[str, Json] | None, str, str | None, object]
Decide: TypeAlias = Callable[[list[int], Reading], Verdict]

_NOT_FLAT: tuple[Json] = ([],)
_MOST_BRANCHES = 2_000
_MOST_WARNINGS = 3  # in one message
_REMEMBERED_TOOLS = 10_000


class Matcher:
    """Rules and their index, which is built for a tool at its first call. Safe across threads."""

    def __init__(
        self, rules: Iterable[Rule], generation: int | None = None, digest: str = ""
    ) -> None:
        """`generation` and `digest` name the bundle in each verdict."""
        self.allowed = Verdict(generation=generation, digest=digest)
        self.rules = tuple(rule for rule in rules if rule.mode != "off")
        # Candidates are tried by number, so the verdict names the strictest rule that blocks.
        ranked = sorted(self.rules, key=strictness, reverse=True)
        self._ranked: Sequence[Rule] = ranked
        self._enforced = sum(rule.enforced for rule in ranked)
        self._by_name: dict[str, list[int]] = {}
        self._by_pattern: dict[str, list[int]] = {}
        for number, rule in enumerate(ranked):
            for name in rule.tools:
                self._by_name.setdefault(name, []).append(number)
            for pattern in rule.tool_patterns:
                self._by_pattern.setdefault(pattern, []).append(number)
        self._shared_roots: dict[int, Branch] = {}
        self._roots: dict[str, tuple[Branch, ...]] = {}
        self._compiled: dict[int, tuple[Condition, Verdict]] = {}
        self._undecided: dict[tuple[int, str], Verdict] = {}

    @cached_property
    def history_rules(self) -> list[Rule]:
        """The rules that read the run. Subjects are shared, and each is looked into once."""
        known: dict[int, bool] = {}

        def reads(part: Predicate) -> bool:
            if not isinstance(part, Test) or isinstance(part.operand, Subject):
                return bool(run_lists_in(part))
            if id(part.subject) not in known:
                known[id(part.subject)] = bool(run_lists_in(part.subject))
            return known[id(part.subject)]

        return [rule for rule in self.rules if any(map(reads, conjuncts(rule.condition)))]

    def __reduce__(self) -> tuple[type[Matcher], tuple[object, ...]]:
        """A copy, or another process, builds an index of its own."""
        return Matcher, (self.rules, self.allowed.generation, self.allowed.digest)

    def check(
        self, request: RequestFields, past: RunView | None = None, decide: Decide | None = None
    ) -> Verdict:
        """The verdict on a call. `decide` takes the index's candidates in place of the evaluator.

        One long function, since each Python call would add a twentieth to a typical check.
        """
        tool, args, context, _, _, _ = request
        if type(tool) is not str:
            tool = str(getattr(tool, "value", tool))  # an enum, or whatever a model sent
        try:
            # Most calls are a few short scalars, which need no copy and no Reading.
            size = 0
            for value in args.values() if type(args) is dict else _NOT_FLAT:
                if type(value) is str:
                    size += len(value)
                elif type(value) not in NUMBERS_AND_NULL:
                    size = SURELY_SMALL
            is_flat = size < SURELY_SMALL
            if not is_flat:
                args = read_arguments(args)

            reading = None
            candidates: list[int] = []
            pending = [*(self._roots.get(tool) or self._roots_of(tool))]
            for branch in pending:
                ready = branch.ready
                if ready is None:
                    branch = _within_reason(branch, pending)
                    ready = branch.build()
                if ready:
                    candidates += ready
                direct = branch.direct
                if direct is not None and (is_flat or _are_scalars(args, direct)):
                    for name, of_text, of_other in direct:
                        value = args.get(name)
                        if type(value) is str:
                            found = of_text(value)
                        else:
                            found = None if value is None else of_other(value)
                        if found:
                            pending += found
                else:
                    reading = reading or Reading(tool, args, context, past)
                    pending += branch.reached_by(reading)
            if not candidates:
                return self.allowed
            return (decide or self._verdict)(
                candidates, reading or Reading(tool, args, context, past)
            )
        except LimitExceeded as limit:
            return self._named(past_limit(str(limit)))
        except RecursionError:
            return self._named(past_limit("the call is nested past the limit of Python's stack"))

    def matching(self, request: Request, past: RunView | None = None) -> list[tuple[Rule, Outcome]]:
        """Every rule whose condition is not false, shadow rules too. Raises LimitExceeded."""
        found: list[tuple[Rule, Outcome]] = []

        def collect(candidates: list[int], reading: Reading) -> Verdict:
            for number in sorted(set(candidates)):
                condition, _ = self._compiled.get(number) or self._compile(number)
                if outcome := condition.outcome(reading):
                    found.append((self._ranked[number], outcome))
            return self.allowed

        if (verdict := self.check(request, past, collect)).blocked:
            raise LimitExceeded(verdict.reason)
        return found

    def _verdict(self, candidates: list[int], reading: Reading) -> Verdict:
        verdict = allowed = self.allowed
        for number in sorted(set(candidates)) if len(candidates) > 1 else candidates:
            is_enforced = number < self._enforced
            if is_enforced and verdict is not allowed:
                continue
            condition, block = self._compiled.get(number) or self._compile(number)
            outcome = condition.outcome(reading)
            if outcome is False:
                continue
            if not is_enforced:
                verdict = _noting(verdict, self._ranked[number])
            elif outcome is True:
                verdict = block
            else:
                verdict = self._undecided.get((number, outcome.why)) or self._doubt(
                    number, outcome.why
                )
        return verdict

    def _doubt(self, number: int, why: str) -> Verdict:
        """The reasons are few, apart from those that name a tool, which a model can make up."""
        if len(self._undecided) > _REMEMBERED_TOOLS:
            self._undecided.clear()
        return self._undecided.setdefault(
            (number, why), self._named(blocked_by(self._ranked[number], why))
        )

    def _named(self, verdict: Verdict) -> Verdict:
        return verdict._replace(generation=self.allowed.generation, digest=self.allowed.digest)

    def _compile(self, number: int) -> tuple[Condition, Verdict]:
        rule = self._ranked[number]
        compiled = self._compiled[number] = Condition(rule.condition), self._named(blocked_by(rule))
        return compiled

    def _roots_of(self, tool: str) -> tuple[Branch, ...]:
        """A pattern's branch is shared by all the tools that it matches."""
        roots = []
        for numbers in self._groups_for(tool):
            if id(numbers) not in self._shared_roots:
                self._shared_roots[id(numbers)] = Branch(self._entries(numbers))
            roots.append(self._shared_roots[id(numbers)])
        if len(self._roots) >= _REMEMBERED_TOOLS + len(self._by_name):
            self._roots.clear()  # a model can make up names without end
        found = self._roots[tool] = tuple(roots) or (Branch([]),)
        return found

    def _groups_for(self, tool: str) -> list[list[int]]:
        groups = [self._by_name[tool]] if tool in self._by_name else []
        return groups + [
            numbers for pattern, numbers in self._by_pattern.items() if tool_matches(pattern, tool)
        ]

    def _entries(self, numbers: Iterable[int]) -> list[PendingRule]:
        return [(number, needs_of(self._ranked[number].condition)) for number in numbers]

    def snapshot(self, tool: str) -> bytes:
        """What `restore` needs for this one tool, in a process that checks a single call."""
        from scarc.gate.stored import packed, store_rule

        numbers = sorted({number for group in self._groups_for(tool) for number in group})
        rules = {number: store_rule(self._ranked[number]) for number in numbers}
        of_runs = [
            rule
            for rule in self.history_rules
            if applies(rule, tool)
            or any(applies(one, tool) for one in run_lists_in(rule.condition))
        ]
        bundle = self.allowed.generation, self.allowed.digest
        plan = packed(make_plan(self._entries(numbers)))
        return marshal.dumps(
            (tool, plan, rules, self._enforced, list(map(store_rule, of_runs)), bundle)
        )

    @classmethod
    def restore(cls, snapshot: bytes) -> Matcher:
        """A snapshot is no bundle: it is trusted as it stands, and fits one version of scarc."""
        from scarc.gate.stored import StoredRules, stored_rule

        tool, plan, rules, enforced, of_runs, bundle = marshal.loads(snapshot)
        matcher = cls((), *bundle)
        matcher._enforced = enforced
        matcher.history_rules = list(map(stored_rule, of_runs))
        matcher._ranked = StoredRules(rules)  # type: ignore[assignment]
        root = Branch([])
        root.build(plan)
        matcher._roots[tool] = (root,)
        return matcher


def _noting(verdict: Verdict, rule: Rule) -> Verdict:
    """The verdict, with a rule that matches and blocks nothing."""
    if rule.mode == "shadow":
        return verdict._replace(shadowed=(*verdict.shadowed, rule.name))
    verdict = verdict._replace(warned=(*verdict.warned, rule.name))
    if verdict.blocked or len(verdict.warned) > _MOST_WARNINGS:
        return verdict
    return verdict._replace(message=f"{verdict.message}\n{warning_of(rule)}".lstrip())


def _are_scalars(args: Json, direct: list[tuple[str, Lookup, Lookup]]) -> bool:
    if type(args) is not dict:
        return not direct
    return not any([isinstance(args.get(name), CONTAINERS) for name, _, _ in direct])  # noqa: C419


def _within_reason(branch: Branch, reached: list[Branch]) -> Branch:
    """A call that meets many sides of many `or`s could make the tree grow exponentially."""
    return branch if len(reached) < _MOST_BRANCHES else branch.cut_short()
