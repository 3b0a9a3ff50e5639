"""From evidence to rules: search on a sample, try the result on every success, and repeat."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from scarc.gate.matcher import Matcher
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Evidence, Failure
from scarc.learner.failures.scripts import is_about
from scarc.learner.failures.triage import grouped, runs_of
from scarc.learner.report import WHY_NOT, Group, Learned
from scarc.learner.search import successes
from scarc.learner.search.covering import UNEXPLAINED, Cover, Explanation, cover
from scarc.learner.search.successes import Block, Packed, Selection, matching, unpack
from scarc.learner.settings import Settings
from scarc.learner.workers import Workers
from scarc.learner.writing.writeup import allowed_calls, examples_for, one_line, rule_for
from scarc.rules.model import Rule, all_of
from scarc.syntax.printer import print_rule

_MOST_ROUNDS = 12
_BLOCKS_A_JOB = 32
_OFF = ", which is switched off,"


@dataclass
class _Tool:
    name: str
    blocks: list[Block]
    failures: list[Failure]  # those that no rule matches yet
    successes: dict[Packed, int] = field(default_factory=dict)  # those that the search sees
    left: list[Group] = field(default_factory=list)

    def shares(self) -> list[list[Block]]:
        size = _BLOCKS_A_JOB
        return [self.blocks[at : at + size] for at in range(0, len(self.blocks), size)]


def learn_from(
    evidence: Evidence, known: Sequence[Rule], settings: Settings, workers: Workers
) -> Learned:
    """Failures that a `known` rule matches teach nothing, whatever that rule's mode."""
    fresh, matched = _sorted_out(evidence.close().failures.values(), known)
    tools = [_Tool(name, evidence.successes[name].blocks, fresh[name]) for name in sorted(fresh)]
    _select(tools, workers)
    rounds = _Rounds({rule.name for rule in known}, settings, workers)
    active = tools
    # Fewer failures make other groups, so going on until nothing changes is what leaves a
    # second run with nothing to add.
    for _ in range(_MOST_ROUNDS):
        active = active and rounds.advance(active)
    noise = [
        Group(tool, cause, one_line(one.example), one.times, len(one.runs), why_not=WHY_NOT[cause])
        for (tool, cause), one in evidence.noise.items()
    ]
    without_rule = [*matched, *(group for tool in tools for group in tool.left), *noise]
    without_rule.sort(key=lambda group: (-group.failures, group.tool, group.error))
    failed = evidence.statuses["failure"] + evidence.statuses["refused"]
    return Learned(evidence.statuses.total(), failed, rounds.learned + without_rule)


def _sorted_out(
    failures: Iterable[Failure], known: Sequence[Rule]
) -> tuple[dict[str, list[Failure]], list[Group]]:
    matcher = Matcher(rule._replace(mode="block") for rule in known)
    modes = {rule.name: rule.mode for rule in known}
    fresh: dict[str, list[Failure]] = defaultdict(list)
    matched: dict[tuple[str, str], list[Failure]] = defaultdict(list)
    for failure in failures:
        if failure.complaint.cause is Cause.UNEXPLAINED and failure.was_redirected:
            failure.complaint = failure.complaint._replace(cause=Cause.DENIED)
        tool = failure.shown.tool
        found = matching(matcher, tool, *unpack(failure.packed)) if known else []
        rules = [rule for rule, outcome in found if is_about(outcome)]
        (matched[tool, rules[0].name] if rules else fresh[tool]).append(failure)
    return fresh, [
        _group(group, f"the rule {name}{_OFF * (modes[name] == 'off')} already matches", name)
        for (_, name), group in matched.items()
    ]


def _group(failures: Sequence[Failure], why_not: str = "", matched_by: str = "") -> Group:
    first, times = failures[0], sum(failure.times for failure in failures)
    error = one_line(first.complaint.text)
    group = Group(first.shown.tool, first.complaint.cause, error, times, runs_of(failures))
    return replace(group, why_not=why_not, matched_by=matched_by)


def _select(tools: Sequence[_Tool], workers: Workers) -> None:
    jobs = [
        (share, frozenset(failure.packed for failure in tool.failures))
        for tool in tools
        for share in tool.shares()
    ]
    results = workers.map("Finding near misses", successes.select, jobs)
    for tool in tools:
        selection = Selection(Counter(), {})
        for share in islice(results, len(tool.shares())):
            selection.merge(share)
        tool.successes = selection.counted()


class _Rounds:
    def __init__(self, names: set[str], settings: Settings, workers: Workers) -> None:
        self._names = names
        self._settings = settings
        self._workers = workers
        self.learned: list[Group] = []

    def advance(self, tools: Sequence[_Tool]) -> list[_Tool]:
        """One round. Gives the tools for which another may find more."""
        jobs = [(tool.successes, tool.failures, self._settings) for tool in tools]
        covers = list(self._workers.map("Searching", cover, jobs))
        refutations = list(self._refutations(tools, covers))
        for tool, found, refuted in zip(tools, covers, refutations, strict=True):
            self._settle(tool, found, refuted)
        return [
            t for t, found in zip(tools, covers, strict=True) if found.explanations and t.failures
        ]

    def _refutations(
        self, tools: Sequence[_Tool], covers: Sequence[Cover]
    ) -> Iterator[dict[str, list[Packed]]]:
        jobs = []
        for tool, found in zip(tools, covers, strict=True):
            rules = [
                Rule(str(number), (tool.name,), all_of(*one.parts))
                for number, one in enumerate(found.explanations)
            ]
            jobs.append([(share, tool.name, rules) for share in tool.shares() if rules])
        every = [job for own in jobs for job in own]
        results = self._workers.map("Trying rules on successes", successes.counterexamples, every)
        return (successes.merged_counterexamples(islice(results, len(own))) for own in jobs)

    def _settle(self, tool: _Tool, found: Cover, refuted: dict[str, list[Packed]]) -> None:
        failures = tool.failures
        explained: set[int] = set()
        for number, explanation in enumerate(found.explanations):
            if str(number) in refuted:
                tool.successes |= dict.fromkeys(refuted[str(number)], 1) | tool.successes
            else:
                self.learned.append(self._written(tool, explanation))
                explained.update(explanation.failures)
        tool.failures = [one for number, one in enumerate(failures) if number not in explained]
        tool.left = [_group([failures[n] for n in numbers], why) for numbers, why in found.left]
        accounted = explained.union(*(numbers for numbers, _ in found.left))
        undone = [one for number, one in enumerate(failures) if number not in accounted]
        tool.left += [_group(group, UNEXPLAINED) for group in grouped(undone)]

    def _written(self, tool: _Tool, explanation: Explanation) -> Group:
        failures = [tool.failures[number] for number in explanation.failures]
        condition = all_of(*explanation.parts)
        rule = rule_for(tool.name, condition, failures, self._settings.mode, self._names)
        self._names.add(rule.name)
        group = _group(failures)
        examples = examples_for(rule, failures, explanation.nearest)
        source = print_rule(rule, examples, f"Learned from {group.support}.")
        allowed = [args for args, _ in allowed_calls(rule, explanation.nearest)]
        return replace(group, rule=rule, source=source, examples=examples, still_allowed=allowed)
