"""Pairs the calls in one file with their results, and counts a call that is logged again once."""

import json
import posixpath
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from scarc.rules.call import NO_RESULT, Call
from scarc.rules.values import Json
from scarc.traces.decoding import BadRecord, arguments_of, first, text_at
from scarc.traces.outcome import Ending, refuser
from scarc.traces.results import unwrapped

# What it means to meet an id again, with the same tool and arguments. "unique": the same call.
# "counted": a new call. "reused": either, to be told from the conversation around it.
Ids: TypeAlias = Literal["unique", "counted", "reused"]

# A call still without a result this many calls later is given up on.
MAX_WAIT = 10_000
MAX_WAITING_CHARACTERS = 32 << 20  # or when the results of later calls have come to this
_REMEMBERED = 100_000
# Providers' ids are long and random. `call_1` says nothing about which call it is.
_DISTINCTIVE_ID = 16
_encode_sorted = json.JSONEncoder(sort_keys=True, default=str).encode
_STAND_IN = "\0"
_FOLDER_ARGUMENTS = ("workdir", "dir_path", "workingDirectory")


def _spelling(args: Json) -> str | tuple[tuple[str, Json], ...]:
    """The same for keys in any order. Most arguments are only texts, which need no encoding."""
    if type(args) is dict and all(type(part) is str for part in args.values()):
        return tuple(sorted(args.items()))
    return _encode_sorted(args)


def stand_in_id(tool: str) -> str:
    """For a format that pairs a call and its result by the tool's name. It is no `Call.id`."""
    return _STAND_IN + tool


def is_distinctive(call_id: str) -> bool:
    return len(call_id) >= _DISTINCTIVE_ID and not call_id.startswith(_STAND_IN)


@dataclass(slots=True)
class _Entry:
    call: Call
    key: tuple[str, str]
    turn: int
    identity: int = 0
    waiting: bool = True
    withdrawn: bool = False
    size: int = 0


@dataclass(slots=True)
class History:
    """A list of messages. Unless the model's answer ends it, a later one may extend it."""

    length: int = 0
    is_open: bool = False


class Ledger:
    """Readers set `session`, `context` and `time` from the log, then `ask` and `answer`."""

    def __init__(self, source: str) -> None:
        self.session = ""
        self.named_run = ""  # unlike a session, it may repeat calls of another
        self.context: dict[str, Json] | None = None
        self.time = ""
        self.queue: deque[_Entry] = deque()
        self.source = self._run = source
        self._held = 0  # the size of the results in the queue
        self._runs = 0
        self._run_used = False
        self._turn = 0
        self._waiting: dict[tuple[str, str], deque[_Entry]] = {}
        self._user_words = 0
        self._history = History()
        self.asked = self.answered = 0
        self._replayed: set[str] = set()  # ids whose next result is an earlier call's, logged again
        self.run_is_due = False  # the next call starts a new run
        self._occurrences: Counter[int] = Counter()
        self._seen: dict[int, tuple[str, History]] = {}

    @property
    def run(self) -> str:
        return self.session or self.named_run or self._run

    def new_run(self) -> None:
        """Calls from here on are another run's, unless they turn out to repeat an earlier one."""
        self.run_is_due = False
        if self._run_used:
            self._runs += 1
            self._run, self._run_used = f"{self.source}#{self._runs + 1}", False
        self._history = History()
        self._occurrences.clear()

    def new_history(self, length: int) -> History:
        self.new_run()
        self._user_words = 0
        self._history = History(length, is_open=True)
        return self._history

    def heard(self, words: str) -> None:
        """What the user has said so far tells conversations apart that share an id."""
        if words:
            self._user_words = hash((self._user_words, words))

    def new_turn(self) -> None:
        """Calls of one turn may share an id; a later turn that reuses it takes it over."""
        self._turn += 1

    def set_cwd(self, cwd: Json) -> None:
        if cwd and isinstance(cwd, str) and self.context != {"cwd": cwd}:
            self.context = {"cwd": cwd}

    def ask(self, call_id: str, tool: Json, args: Json, ids: Ids = "reused") -> None:
        if not tool or not isinstance(tool, str):
            raise BadRecord("a tool call has no name")
        args = arguments_of(args)
        self.asked += 1
        if self.run_is_due:
            self.new_run()
        identity = 0
        if call_id and ids != "counted":
            identity = self._identity(call_id, tool, args, ids == "unique")
            self._replayed.discard(call_id)
            if self._is_repeat(identity, ids == "unique" or is_distinctive(call_id)):
                waiting = self._waiting.get((self.session, call_id), ())
                if waiting and all(entry.identity != identity for entry in waiting):
                    self._replayed.add(call_id)
                return
        self._run_used = True
        own_id = None if call_id.startswith(_STAND_IN) else call_id or None
        call = Call(tool, args, "unknown", "", self.run, self._context(args), self.time, id=own_id)
        self.expect(call_id, call, identity)

    def _context(self, args: Json) -> dict[str, Json] | None:
        """A command runs in the folder that its call names, as hooks also have it."""
        if not (self.context and first(args, "command", "cmd")):
            return self.context
        if not (folder := text_at(args, *_FOLDER_ARGUMENTS)):
            return self.context
        return {"cwd": posixpath.normpath(posixpath.join(self.context["cwd"], folder))}

    def expect(self, call_id: str, call: Call, identity: int = 0) -> None:
        entry = _Entry(call, (self.session, call_id), self._turn, identity)
        others = self._waiting.get(entry.key)
        if others and others[0].turn != self._turn:
            self.give_up(call_id)
        self._waiting.setdefault(entry.key, deque()).append(entry)
        self.queue.append(entry)

    def add(self, call: Call) -> None:
        """A call that came with its result."""
        self.queue.append(_Entry(call, ("", ""), 0, waiting=False))

    def awaits(self, call_id: str) -> bool:
        return (self.session, call_id) in self._waiting

    def answer(
        self, call_id: str, outcome: Ending, result: Json = NO_RESULT, was_asked: bool = False
    ) -> None:
        """`was_asked` is the log's word that a refusal was the answer to a prompt."""
        if self.awaits(call_id) and call_id not in self._replayed and outcome[0] != "unknown":
            self.answered += 1
            entry = self._release((self.session, call_id))
            call, result = entry.call, unwrapped(result)
            entry.call = Call(
                call.tool,
                call.args,
                *outcome,
                call.run,
                call.context,
                call.time or self.time,  # some logs stamp only results
                call.rules,
                call.generation,
                call.id,
                result,
                refuser(outcome, was_asked),
            )
            if entry is not self.queue[0]:
                entry.size = len(str(result))
                self._held += entry.size
            if entry.call.run.startswith(self.source):  # what follows a result continues its run
                self._run, self._run_used, self.run_is_due = entry.call.run, True, False

    def give_up(self, call_id: str) -> None:
        while self.awaits(call_id):
            self._release((self.session, call_id))

    def withdraw(self, call_id: str) -> None:
        if self.awaits(call_id):
            self._release((self.session, call_id)).withdrawn = True

    def ready(self, everything: bool = False) -> Iterator[Call]:
        """Calls, in the order in which they were made."""
        queue = self.queue
        while queue and (everything or not queue[0].waiting or self._is_full()):
            entry = queue.popleft()
            self._held -= entry.size
            if entry.waiting:
                self._release(entry.key)
            if not entry.withdrawn:
                yield entry.call

    def _is_full(self) -> bool:
        return len(self.queue) > MAX_WAIT or self._held > MAX_WAITING_CHARACTERS

    def _release(self, key: tuple[str, str]) -> _Entry:
        entries = self._waiting[key]
        entry = entries.popleft()
        entry.waiting = False
        if not entries:
            del self._waiting[key]
        return entry

    def _identity(self, call_id: str, tool: str, args: Json, unique: bool) -> int:
        key = hash((self.session, call_id, tool, _spelling(args)))
        if unique:
            return key
        if len(self._occurrences) > _REMEMBERED:
            self._occurrences.clear()
        self._occurrences[key] += 1
        return hash((key, self._user_words, self._occurrences[key]))

    def _is_repeat(self, identity: int, has_telling_id: bool) -> bool:
        """Each request to a model holds the whole conversation so far."""
        run, history = self._seen.get(identity, ("", self._history))
        is_extended = history.is_open and self._history.length > history.length
        is_repeat = bool(run) and (has_telling_id or is_extended or run == self.run)
        if is_repeat and not (self.session or self.named_run):
            self._run, self._run_used = run, True
        if len(self._seen) > 2 * _REMEMBERED:
            self._seen = dict(list(self._seen.items())[_REMEMBERED:])
        self._seen[identity] = (self.run, self._history)
        return is_repeat
