"""Lessons held against a record of calls: what is new in it, and which lessons that disproves."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

from scarc.lessons.store import Lesson, Lessons
from scarc.trust.stored import digest_of

if TYPE_CHECKING:
    from scarc.rules.call import Call
    from scarc.rules.model import Rule

MOST_UNREAD_CALLS = 5000  # a session's start cannot wait for more to be judged


def extent(files: Iterable[str]) -> dict[str, int]:
    """The size of each file, by a digest of its first line: a full file is renamed."""
    return {key: stream.seek(0, 2) for key, stream in _opened(files)}


def standing(lessons: Lessons, files: Iterable[str]) -> list[Lesson]:
    """The learned lessons that no call has disproved since. With too many calls to try, none."""
    learned = lessons.of("learned")
    lines = list(islice(_unread(files, lessons.read), MOST_UNREAD_CALLS + 1)) if learned else []
    if not lines:
        return learned
    if len(lines) > MOST_UNREAD_CALLS:
        return []
    lapsed = {
        id for call, ids in matches(calls_in(lines), learned) if call.status == "ok" for id in ids
    }
    return [one for one in learned if one.id not in lapsed]


def has_news(lessons: Lessons, files: Sequence[str]) -> bool:
    """Whether a call has failed, or a lesson has lapsed, since the last learning."""
    has_failed = any(call.failed for call in calls_in(_unread(files, lessons.read)))
    return has_failed or standing(lessons, files) != lessons.of("learned") or not lessons.read


def matches(calls: Iterable[Call], lessons: Sequence[Lesson]) -> Iterator[tuple[Call, list[str]]]:
    """Each call, with the ids of the learned lessons that surely match it."""
    from scarc.gate.matcher import Matcher
    from scarc.gate.playback import Playback
    from scarc.rules.limits import LimitExceeded

    matcher = Matcher(map(_rule, lessons))
    playback = Playback(matcher)
    for call in calls:
        request, past = playback.see(call)
        with suppress(LimitExceeded):
            yield call, [rule.name for rule, met in matcher.matching(request, past) if met is True]
        playback.add(call, past)


def _rule(lesson: Lesson) -> Rule:
    from scarc.rules.decoding import LogicReader
    from scarc.rules.model import Rule

    condition = LogicReader(tries_patterns=False).predicate(lesson.condition)
    return Rule(lesson.id, tuple(lesson.tools), condition)


def _opened(files: Iterable[str]) -> Iterator[tuple[str, BinaryIO]]:
    for file in files:
        with suppress(FileNotFoundError), open(file, "rb") as stream:  # a hook drops old files
            yield digest_of(stream.readline()), stream


def _unread(files: Iterable[str], read: dict[str, int]) -> Iterator[bytes]:
    for key, stream in _opened(files):
        stream.seek(read.get(key, 0))
        yield from stream


def calls_in(lines: Iterable[bytes]) -> Iterator[Call]:
    """The recorder's own lines, without the time that the readers of all formats take to load."""
    from scarc.rules.call import Call

    for line in lines:
        with suppress(ValueError, TypeError, AttributeError):  # a writer died mid-line
            yield Call(**{k: v for k, v in json.loads(line).items() if k in Call._fields})
