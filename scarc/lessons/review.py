"""What waits for review, and what becomes of it. Paths are relative to the bundle's folder."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from scarc.checker.library import DEFAULT_RULES, load_library
from scarc.learner.failures.causes import Cause
from scarc.learner.report import Group, Learned
from scarc.lessons.learning import declared
from scarc.lessons.note import summary
from scarc.lessons.record import standing
from scarc.lessons.store import Lesson, Store
from scarc.library.edits import Edit, edited, mode_change
from scarc.project.compile import DEFAULT_FILE, add_rules
from scarc.reports.replay import Tally, replay
from scarc.rules.codec import rule_id
from scarc.rules.model import Mode, Rule
from scarc.rules.values import Json
from scarc.traces.flat import flat_form
from scarc.traces.read import read_traces


class Waiting(NamedTuple):
    lesson: Lesson
    rule: Rule  # its mode is what the evidence warrants
    blocked: Tally  # what it would have blocked in the record

    @property
    def summary(self) -> str:
        return summary(self.lesson) if self.lesson.kind == "learned" else "Proposed by the agent."

    def as_json(self) -> Json:
        lesson, is_learned = self.lesson, self.lesson.kind == "learned"
        evidence = "failed", "worked", "failures", "sessions", "successes", "confidence"
        matched = [match.call for kept in self.blocked.examples.values() for match in kept]
        return {
            "name": lesson.name,
            "kind": lesson.kind,
            "summary": self.summary,
            "mode": self.rule.mode,
            "source": lesson.source,
            "evidence": {key: getattr(lesson, key) for key in evidence} if is_learned else None,
            "failures_blocked": self.blocked.counts["failure"],
            "successes_blocked": self.blocked.counts["success"],
            "examples": [flat_form(call._replace(error="")) for call in matched],
        }


def waiting(store: Store, files: Sequence[str], rules: Sequence[Rule]) -> list[Waiting]:
    """Proposals, and then learned lessons. `rules` are those that exist already."""
    stored, known = store.load(), set(map(rule_id, rules))
    lessons = [*stored.of("proposed"), *standing(stored, files)]
    pairs = [(one, declared(one).rule) for one in lessons if one.id not in known]
    trials = [rule._replace(name=one.id, mode="block") for one, rule in pairs]
    tallies = replay(read_traces(files), trials).by_rule if files and pairs else {}
    return [Waiting(one, rule, tallies.get(one.id, Tally())) for one, rule in pairs]


def source_rules() -> list[Rule]:
    """Those that can be read: a file that is being edited must not stop learning."""
    return load_library(run_examples=False).rules if DEFAULT_RULES.exists() else []


def accept(store: Store, lesson: Lesson, mode: Mode) -> Group:
    """Adds its rule to the source, unsigned. The group says why, if that cannot be done."""

    def as_learned(known: Sequence[Rule]) -> Learned:
        group = _group(lesson, mode, {rule.name for rule in known})
        return Learned(0, 0, [group], lesson.imports)

    (group,) = add_rules(DEFAULT_FILE, as_learned).groups
    if group.rule:
        with store.editing() as lessons:
            lessons.all = [one for one in lessons.all if one.id != lesson.id]
            lessons.known.append(lesson.id)
    return group


def dismiss(store: Store, lesson: Lesson) -> None:
    with store.editing() as lessons:
        others = [one for one in lessons.all if one.id != lesson.id]
        lessons.all = [*others, lesson._replace(kind="dismissed")]
        lessons.known.append(lesson.id)


def _group(lesson: Lesson, mode: Mode, taken: Collection[str]) -> Group:
    one = declared(lesson)
    names = (f"{lesson.name}_{number}" if number > 1 else lesson.name for number in count(1))
    name = next(name for name in names if name not in taken)
    renaming = Edit(one.offset + one.node.name.start, one.offset + one.node.name.end, name)
    text = edited(one.source.text, [renaming, mode_change(one, mode)])
    rule, source = one.rule._replace(name=name, mode=mode), text[len(lesson.imports) + 1 :]
    cause = Cause[lesson.cause]
    return Group(lesson.tools[0], cause, "", lesson.failures, lesson.sessions, rule, source)
