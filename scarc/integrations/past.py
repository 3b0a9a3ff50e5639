"""Gives a gate the calls in a host's messages, so that a resumed conversation keeps its past."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, takewhile
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

from scarc.gate.gate import Gate
from scarc.gate.nesting import Place
from scarc.rules.call import Call
from scarc.traces.ledger import is_distinctive

_MOST_RUNS = 10_000
_TRUSTED_SECONDS = 3600  # well short of the time after which a store forgets a run


class Sent(NamedTuple):
    """A call in the messages. `part` is the host's own form of it."""

    id: str
    tool: str
    part: Any


@dataclass(slots=True)
class Reply:
    """A call's answer in the messages."""

    id: str
    part: Any
    to: Sent | None = None


Entries: TypeAlias = Iterable[Sent | Reply]


class Messages(NamedTuple):
    """A conversation as its host keeps it. `read` makes a Call of two parts: sent and reply."""

    newest_first: Callable[[], Entries]
    read: Callable[[Any, Any], Call]
    current: object = None  # the part of the call that is beginning


@dataclass(slots=True)
class _Progress:
    """How far a run's messages have been given to the gate."""

    newest: tuple[str, str] | None = None
    expires: float = 0.0


class Past:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._rules: object = None
        self._progress: dict[str, _Progress] = {}

    def take_in(self, place: Place, messages: Messages) -> None:
        """Also gives `place` an id that no other call of its run has."""
        outer = place.outer
        prefix = f"{outer.id}/" if outer and outer.run == place.run else ""
        self._recall(place.run, prefix, messages)
        tool, id = place.call
        if id and not is_random(id, tool):
            calls = [sent[:2] for sent, _ in _answered(messages.newest_first())]
            number = calls.count((id, tool)) + 1
            # Calls of one turn that share an id would else count as one call.
            if len(twins := _unanswered(messages.newest_first(), id, tool)) > 1:
                positions = (at for at, one in enumerate(twins) if one is messages.current)
                number += next(chain(positions, _arrivals(self, place.run, id, tool, len(calls))))
            place.id = _numbered(prefix + id, number)

    def _recall(self, run: str, prefix: str, messages: Messages) -> None:
        if self._rules is not self._gate.rules or len(self._progress) > _MOST_RUNS:
            self._rules, self._progress = self._gate.rules, {}
        progress = self._progress.setdefault(prefix + run, _Progress())
        known = progress.newest if monotonic() < progress.expires else None
        unread: list[tuple[str, Sent, Reply]] = []
        is_continued = False
        for id, sent, reply in _with_ids(_answered(messages.newest_first()), prefix):
            if is_continued := (id, sent.tool) == known:
                break
            unread.append((id, sent, reply))

        def read(id: str, sent: Sent, reply: Reply) -> Call:
            return messages.read(sent.part, reply.part)._replace(id=id)

        if is_continued:  # one by one, as the gate may know a later call and not an earlier one
            for one in reversed(unread):
                self._gate.recall(run, [read(*one)])
        elif unread:
            self._gate.recall(run, (read(*one) for one in unread))
        if unread:
            progress.newest = unread[0][0], unread[0][1].tool
        progress.expires = monotonic() + _TRUSTED_SECONDS


def is_random(id: str, tool: str) -> bool:
    """Whether an id names one call alone. Some models count, as in `call_0` or `functions.f:0`."""
    return is_distinctive(id) and f"{tool}:" not in id and not id.startswith(tool)


def _answered(newest_first: Entries) -> Iterator[tuple[Sent, Reply]]:
    """In the order of the answers, since a deferred call's comes long after the call."""
    replies: deque[Reply] = deque()
    waiting: dict[str, deque[Reply]] = {}
    for entry in newest_first:
        if isinstance(entry, Reply):
            replies.append(entry)
            waiting.setdefault(entry.id, deque()).append(entry)
        elif waiting.get(entry.id):
            waiting[entry.id].popleft().to = entry
            while replies and (sent := replies[0].to):
                yield sent, replies.popleft()
    yield from ((reply.to, reply) for reply in replies if reply.to)  # others' calls were trimmed


def _unanswered(newest_first: Entries, id: str, tool: str) -> list[object]:
    """The parts of the calls since the last answer that have this id, oldest first."""
    latest = takewhile(lambda entry: isinstance(entry, Sent), newest_first)
    return [one.part for one in latest if isinstance(one, Sent) and one[:2] == (id, tool)][::-1]


@lru_cache(maxsize=1024)
def _arrivals(*turn: object) -> Iterator[int]:
    """Stands in for positions, where the host hands on copies of its calls."""
    return count()


def _with_ids(
    answered: Iterator[tuple[Sent, Reply]], prefix: str
) -> Iterator[tuple[str, Sent, Reply]]:
    """An id that is used again is numbered, which takes all the messages. A random one is lazy."""
    for sent, reply in answered:
        if is_random(sent.id, sent.tool):
            yield sent.id, sent, reply
            continue
        rest = list(chain([(sent, reply)], answered))
        uses = Counter(one[:2] for one, _ in rest)
        for one, its_reply in rest:
            id = one.id if is_random(one.id, one.tool) else prefix + one.id
            yield _numbered(id, uses[one.id, one.tool]), one, its_reply
            uses[one.id, one.tool] -= 1


def _numbered(id: str, number: int) -> str:
    return id if number == 1 else f"{id}#{number}"
