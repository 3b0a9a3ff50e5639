"""From evidence to rules: search on a sample, try the result on every success, and repeat."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scarc.gate.matcher import Matcher
from scarc.learner.candidates.facts import Facts, Pasts
from scarc.learner.candidates.values import MOST_LISTED
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.evidence import Evidence, Failure
from scarc.learner.failures.groups import grouped, runs_of
from scarc.learner.report import UNSEARCHED, Group, Learned, contradicted, group_of, why_no_rule
from scarc.learner.search import score
from scarc.learner.search.checking import Matches, matches_in, rules_matching
from scarc.learner.search.covering import Lesson, cover
from scarc.learner.search.modes import is_hopeless
from scarc.learner.settings import Settings
from scarc.learner.workers import Workers
from scarc.learner.writing.writeup import written
from scarc.rules.call import Call
from scarc.rules.model import Rule, is_as_strong, run_lists_in

_OFF = ", which is switched off,"
_MOST_ROUNDS = 8
_BLOCKS_A_JOB = 8
_LONG_LOG = 100_000  # calls, past which runs are played only for what else has no cause
_FAILURES_WITH_A_PAST = 1000  # of one group


@dataclass
class _Tool:
    name: str
    failures: list[Failure]  # those that no rule matches yet
    sample: dict[int, Call]
    refuted: set[frozenset[object]] = field(default_factory=set)
    searched: set[frozenset[Failure]] = field(default_factory=set)  # groups that gave nothing
    why_not: dict[int, str] = field(default_factory=dict)  # by place, where the search knows

    def groups_to_search(self, settings: Settings) -> list[list[Failure]]:
        """The likeliest to be policies are first."""
        groups = [g for g in grouped(self.failures, to_search=True) if not is_hopeless(g, settings)]
        groups.sort(key=lambda g: -score.most_confidence(g[0].complaint.causes, runs_of(g)))
        return [group for group in groups if frozenset(group) not in self.searched]


def learn_from(
    evidence: Evidence, known: Sequence[Rule], settings: Settings, workers: Workers
) -> Learned:
    """Failures that a `known` rule matches teach nothing, whatever that rule's mode."""
    matched = _matched(evidence, known, evidence.failures.values())
    by_tool: dict[str, list[Failure]] = defaultdict(list)
    by_rule: dict[tuple[str, str], list[Failure]] = defaultdict(list)
    for one in evidence.failures.values():
        name = one.call.tool
        (by_rule[name, matched[one]] if one in matched else by_tool[name]).append(one)
    tools = [_Tool(name, by_tool[name], evidence.sample(name)) for name in sorted(by_tool)]
    rounds = _Rounds(evidence, {rule.name for rule in known}, settings, workers)
    # Fewer failures make other groups, so going on until nothing changes is what leaves a
    # second run with nothing to add.
    if evidence.statuses.total() > _LONG_LOG:
        rounds.advance(tools, reads_runs=False)
    for _ in range(_MOST_ROUNDS):
        if not rounds.advance(tools):
            break
    off = {rule.name for rule in known if rule.mode == "off"}
    left = [
        replace(
            group_of(failures),
            why_not=f"the rule {name}{_OFF if name in off else ''} already matches",
            matched_by=name,
        )
        for (_, name), failures in by_rule.items()
    ]
    for tool in tools:
        worked = {repr(call.args) for call in tool.sample.values()}
        for failures in grouped(tool.failures):
            why = tool.why_not.get(failures[0].at) or why_no_rule(failures, worked, settings)
            left.append(replace(group_of(failures), why_not=why))
    left.sort(key=lambda group: (-group.failures, group.tool, group.error))
    failed = evidence.statuses["failure"] + evidence.statuses["refused"]
    return Learned(evidence.statuses.total(), failed, rounds.learned + left)


def _matched(
    evidence: Evidence, rules: Sequence[Rule], failures: Iterable[Failure]
) -> dict[Failure, str]:
    """For each failure, a rule that surely matches it: an enforced one, and one that matches many.

    So a rule that a wider one covers is left with no failure of its own.
    """
    weak = {rule.name for rule in rules if not rule.enforced}
    rules = [rule._replace(mode="block", risk="L2") for rule in rules]
    with_past = [rule for rule in rules if run_lists_in(rule.condition)]
    matcher = Matcher(rule for rule in rules if not run_lists_in(rule.condition))
    played = (
        matches_in(evidence.blocks, with_past, of_successes=False).failures if with_past else {}
    )
    found = {one: rules_matching(matcher, one.call) or played.get(one.at, []) for one in failures}
    counts = Counter(name for names in found.values() for name in names)
    return {
        one: min(names, key=lambda name: (name in weak, -counts[name]))
        for one, names in found.items()
        if names
    }


class _Rounds:
    def __init__(
        self, evidence: Evidence, names: set[str], settings: Settings, workers: Workers
    ) -> None:
        self._evidence, self._names = evidence, names
        self._settings, self._workers = settings, workers
        self._pasts = Pasts(evidence.blocks)
        self.learned: list[Group] = []

    def advance(self, tools: Sequence[_Tool], *, reads_runs: bool = True) -> bool:
        """One round. Says whether another may find more."""
        work = [(t, groups) for t in tools if (groups := t.groups_to_search(self._settings))]
        pasts = self._facts(work) if reads_runs else [{} for _ in work]
        jobs = [
            (tool.sample, facts, groups, frozenset(tool.refuted), self._settings)
            for (tool, groups), facts in zip(work, pasts, strict=True)
        ]
        lessons: list[tuple[_Tool, Lesson]] = []
        covers = self._workers.map("Searching", cover, jobs)
        for (tool, groups), found in zip(work, covers, strict=True):
            for lesson in found.lessons:
                if lesson.fit.contradictions:
                    why = contradicted(lesson.fit.condition, lesson.fit.contradictions)
                    tool.why_not |= {one.at: why for one in lesson.failures}
                else:
                    lessons.append((tool, lesson))
            tool.searched.update(map(frozenset, groups if reads_runs else ()))
            tool.why_not |= {groups[number][0].at: UNSEARCHED for number in found.unsearched}
        lessons.sort(key=lambda pair: pair[1].mode == "warn")
        rules = [Rule(str(n), (t.name,), one.fit.condition) for n, (t, one) in enumerate(lessons)]
        blocked = self._successes_blocked(rules)
        for name, calls in blocked.items():
            tool, lesson = lessons[int(name)]
            if calls.keys() <= tool.sample.keys():  # so the search would find the same again
                tool.refuted.add(lesson.fit.tests)
            tool.sample |= calls
            tool.searched = {
                g for g in tool.searched if all(f.at != lesson.failures[0].at for f in g)
            }
        sound = [
            rule._replace(mode=lesson.mode)
            for rule, (_, lesson) in zip(rules, lessons, strict=True)
            if rule.name not in blocked
        ]
        # The search's own count of a long list's failures is taken on trust.
        long = [rule for rule in sound if lessons[int(rule.name)][1].fit.values > MOST_LISTED]
        listed = {one.at: rule.name for rule in long for one in lessons[int(rule.name)][1].failures}
        failures = [one for tool, _ in work for one in tool.failures]
        matched = {one: listed[one.at] for one in failures if one.at in listed and one.at >= 0}
        matched |= _matched(self._evidence, sound, (one for one in failures if one not in matched))
        explained: dict[str, list[Failure]] = defaultdict(list)
        for failure, name in matched.items():
            explained[name].append(failure)
        for rule in sound:
            if rule.name in explained:
                self._keep(*lessons[int(rule.name)], explained[rule.name])
        for tool, _ in work:
            tool.failures = [one for one in tool.failures if one not in matched]
        return bool(lessons)

    def _facts(self, work: Sequence[tuple[_Tool, list[list[Failure]]]]) -> list[dict[int, Facts]]:
        """What came before each call, for the tools whose failures recur across runs."""
        wanted: list[dict[int, Call]] = []
        for tool, groups in work:
            recurring = [
                g
                for g in groups
                if g[0].complaint.cause is not Cause.PERSON and len({one.call.run for one in g}) > 1
            ]
            failures = {
                one.at: one.call
                for g in recurring
                for one in g[:_FAILURES_WITH_A_PAST]
                if one.at >= 0
            }
            has_runs = tool.sample and all(call.run for call in tool.sample.values())
            wanted.append(tool.sample | failures if failures and has_runs else {})
        facts = self._pasts.of({at: call for one in wanted for at, call in one.items()})
        return [{at: facts[at] for at in one if at in facts} for one in wanted]

    def _successes_blocked(self, rules: Sequence[Rule]) -> dict[str, dict[int, Call]]:
        blocks, size = self._evidence.blocks, _BLOCKS_A_JOB
        plain = [rule for rule in rules if not run_lists_in(rule.condition)]
        with_past = [rule for rule in rules if run_lists_in(rule.condition)]
        jobs = [(blocks[at : at + size], plain) for at in range(0, len(blocks), size) if plain]
        jobs += [(blocks, with_past)] if with_past else []
        found = Matches({}, {})
        for share in self._workers.map("Trying rules on successes", matches_in, jobs):
            found.merge(share)
        return found.successes

    def _keep(self, tool: _Tool, lesson: Lesson, failures: list[Failure]) -> None:
        most = self._settings.mode
        lesson = lesson._replace(mode=most if is_as_strong(lesson.mode, most) else lesson.mode)
        checked = self._evidence.successes[tool.name]
        group = written(lesson, failures, list(tool.sample.values()), checked, self._names)
        self._names.update(rule.name for rule in [group.rule] if rule)
        self.learned.append(group)
