"""Makes lessons: from a project's record, and from a call that the agent proposes to forbid."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from scarc.checker.library import DeclaredRule, library_from_text
from scarc.errors import InputError
from scarc.learner.learn import learn
from scarc.learner.report import Group, Learned, one_line
from scarc.learner.settings import Settings
from scarc.lessons.record import extent, has_news, matches
from scarc.lessons.store import Kind, Lesson, Store
from scarc.project.never import SHELL_TOOL, never
from scarc.rules.call import Call
from scarc.rules.codec import encode_predicate, rule_id
from scarc.rules.model import Move, Rule, subjects_in
from scarc.rules.notation import predicate_text
from scarc.rules.runs.elements import call_digest
from scarc.traces.read import read_traces

MOST_PROPOSALS = 50
_HALF_LIFE = 30  # sessions, after which a failure counts half as much


def refresh(store: Store, files: Sequence[str], rules: Sequence[Rule]) -> None:
    """Learns anew if there is a reason to. The caller has the lock "learning"."""
    before, read = store.load(), extent(files)
    # As known rules, dismissed lessons keep their failures from coming back in another form.
    known = [*rules, *(declared(one).rule for one in before.of("dismissed"))]
    ids, ranked = set(map(rule_id, known)), before.of("learned")
    if not files:
        ranked = []
    elif ids != set(before.known) or has_news(before, files):
        found = _lessons("learned", learn(read_traces(files), known=known))
        ranked = _ranked(found, read_traces(files)) if found else []
    with store.editing() as lessons:
        kept = [one for one in lessons.all if one.kind != "learned"]
        taken = {one.id for one in kept}
        lessons.all = kept + [one for one in ranked if one.id not in taken]
        lessons.read, lessons.known = read, sorted(ids)


def propose(store: Store, call: Call | str, files: Sequence[str], why: str, instead: str) -> Group:
    """Keeps a rule against the call, in place of an earlier proposal for it.

    The group says why, if there is no rule.
    """
    # What the user forbids has often run before, in other forms. The review shows those calls.
    traces = list(map(Path, files))
    learned, _ = never(call, traces, None, Settings(), why=why, instead=instead, also_longer=True)
    key = call_digest(
        *((SHELL_TOOL, {"command": call.strip()}) if isinstance(call, str) else call[:2])
    )
    for lesson in _lessons("proposed", learned):
        with store.editing() as lessons:
            if any(one.id == lesson.id for one in lessons.of("dismissed")):
                raise InputError("the user has dismissed this rule; they can run `scarc never`")
            replaced = {lesson.id, *(one.id for one in lessons.of("proposed") if one.call == key)}
            lessons.all = [one for one in lessons.all if one.id not in replaced]
            if len(lessons.of("proposed")) >= MOST_PROPOSALS:
                raise InputError(f"{MOST_PROPOSALS} proposals wait already for `scarc review`")
            lessons.all.append(lesson._replace(call=key))
    return learned.groups[0]


def declared(lesson: Lesson) -> DeclaredRule:
    text = f"{lesson.imports}\n{lesson.source}"
    return library_from_text(text, run_examples=False).sound().declared[-1]


def _lessons(kind: Kind, learned: Learned) -> list[Lesson]:
    return [_lesson(kind, one, one.rule, learned.imports) for one in learned.groups if one.rule]


def _lesson(kind: Kind, group: Group, rule: Rule, imports: str) -> Lesson:
    condition = one_line(predicate_text(rule.condition))
    # A command or a file's name speaks for itself. Any other value needs its argument's name.
    steps = {step for subject in subjects_in(rule.condition) for step in subject.steps}
    failed = group.failed if steps & {Move.SHELL, Move.PATH} else condition
    return Lesson(
        kind,
        rule_id(rule),
        rule.name,
        group.source,
        imports,
        list(rule.tools),
        json.loads(json.dumps(encode_predicate(rule.condition))),  # as it is read back
        failed,
        group.worked,
        group.cause.name,
        group.failures,
        group.runs,
        group.successes,
        group.confidence,
        is_condition=failed == condition,
    )


def _ranked(lessons: Sequence[Lesson], calls: Iterable[Call]) -> list[Lesson]:
    """A mistake that many recent sessions made is the likeliest to be made in the next."""
    places: dict[str, int] = {}
    failed_in: dict[str, set[int]] = defaultdict(set)
    for call, ids in matches(calls, lessons):
        place = places.setdefault(call.run, len(places))
        for id in ids if call.failed else ():
            failed_in[id].add(place)

    def weight(lesson: Lesson) -> float:
        ages = (len(places) - place for place in failed_in[lesson.id])
        return lesson.confidence * sum(0.5 ** (age / _HALF_LIFE) for age in ages)

    return sorted(lessons, key=weight, reverse=True)
