"""One file's state while it is read: finds what each format knows, in any envelope."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.decoding import BadRecord, first, text_at, time_of
from scarc.traces.ledger import Ledger
from scarc.traces.spans import Spans
from scarc.traces.unknown import NOT_HISTORY, is_like_a_call, unread_calls

Record: TypeAlias = dict[str, Json]
# Says whether the record was its own, having entered what it holds in the log.
Reader: TypeAlias = Callable[[Record, "Log"], bool]

_DEEPEST_ENVELOPE = 16
_PEOPLE = ("user", "human")
_MODELS = ("assistant", "ai", "model")
_SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "thread_id")


class Log:
    """`readers` pairs each reader with keys of which its records have at least one."""

    def __init__(
        self,
        source: str,
        readers: Sequence[tuple[Sequence[str], Reader]],
        skip: Callable[[str], None],
    ) -> None:
        self._skip = skip
        self._in_run = False  # whether a list of calls found now continues the present run
        self.ledger = Ledger(source)
        self.spans = Spans(source)
        self.formats: set[str] = set()
        self.unknown_calls = 0  # what looked like a call, and no reader took
        self.other_requests: set[str] = set()  # JSON-RPC ids that are not a tool call's
        self.scripts: dict[str, str] = {}  # those of Codex that have not ended, by id
        self.forked_from = ""  # the Codex session whose history this one begins with
        self._readers = [(frozenset(keys), reader) for keys, reader in readers]
        self._keys = frozenset(key for keys, _ in readers for key in keys)

    def read(self, record: Json) -> bool:
        """Takes a top-level record, and says whether any of it was understood."""
        ledger = self.ledger
        if isinstance(record, list):  # the start of an array, whose elements follow
            ledger.new_history(0)
            return False
        if _speaker(record) in _PEOPLE:
            ledger.heard(_first_words(record))
        asked, answered = ledger.asked, ledger.answered
        found = self.find(record, 0)
        self._in_run = ledger.asked == asked and ledger.answered > answered  # results alone
        ledger.run_is_due = False
        return found

    def find(self, value: Json, depth: int = 1) -> bool:
        """Takes a value from inside a record."""
        if not isinstance(value, dict):
            return isinstance(value, list) and self._open(value, depth)
        unknown = self.unknown_calls
        if self._offer(value) or self._open(value, depth):
            return True
        if unknown == self.unknown_calls:
            is_bare_call = not depth and "name" in value and "arguments" in value
            self.pass_over(value | {"tool": value["name"]} if is_bare_call else value)
        return False

    def pass_over(self, record: Json) -> None:
        """Counts a call that is not read. Hosts also log notes about one that was, by its id."""
        if isinstance(record, dict) and is_like_a_call(record):
            ids = (part for part in record.values() if part and isinstance(part, str))
            if not any(map(self.ledger.awaits, ids)):
                self.unknown_calls += 1

    def find_in_span(self, messages: Json, run: str, time: str) -> None:
        ledger, formats, unknown = self.ledger, set(self.formats), self.unknown_calls
        self.ledger = self.spans.said
        self._in_run = False
        self.ledger.named_run, self.ledger.time = run, time
        try:
            self.find(messages)
        finally:
            self.ledger, self.formats, self.unknown_calls = ledger, formats, unknown

    def ready(self, everything: bool = False) -> Iterator[Call]:
        yield from self.ledger.ready(everything)
        if everything or self.spans.full:
            yield from self.spans.ready(everything)

    def _offer(self, record: Record) -> bool:
        if self._keys.isdisjoint(record):
            return False
        asked = self.ledger.asked
        for keys, reader in self._readers:
            try:
                if not keys.isdisjoint(record) and reader(record, self):
                    message = record if "role" in record else record.get("message")
                    if first(message, "role") in _MODELS:
                        self.unknown_calls += unread_calls(message, self.ledger.asked - asked)
                    return True
            except BadRecord as problem:  # the rest of a large document is still good
                self._skip(str(problem))
                return True
        return False

    def _open(self, envelope: Json, depth: int) -> bool:
        if depth > _DEEPEST_ENVELOPE:
            return False
        if isinstance(envelope, list):
            if any(_speaker(item) in _PEOPLE for item in envelope[:8]):
                return self._read_history(envelope, depth)
            # A record with a list of calls is a run. One that wraps a single message is not.
            self.ledger.run_is_due |= not self._in_run
            self._in_run = True
            return self._find_each(envelope, depth)
        ledger = self.ledger
        outer = ledger.session, ledger.time
        ledger.session = text_at(envelope, *_SESSION_KEYS) or ledger.session
        ledger.time = time_of(first(envelope, "timestamp", "created_at", "created")) or ledger.time
        found = self._find_each([envelope[key] for key in _history_first(envelope)], depth)
        ledger.session, ledger.time = outer
        return found

    def _find_each(self, values: list[Json], depth: int) -> bool:
        found = False
        for value in values:
            if type(value) is dict or type(value) is list:
                found |= self.find(value, depth + 1)
        return found

    def _read_history(self, messages: list[Json], depth: int) -> bool:
        ledger, found = self.ledger, False
        history = ledger.new_history(len(messages))
        self._in_run = True
        for message in messages:
            asked = ledger.asked
            if _speaker(message) in _PEOPLE:
                ledger.heard(_first_words(message))
            found |= self.find(message, depth + 1)
        history.is_open = ledger.asked > asked or _speaker(messages[-1]) not in _MODELS
        return found


def _speaker(message: Json) -> Json:
    return first(_unwrapped(message), "role", "type")


def _unwrapped(message: Json) -> Json:
    return first(message, "kwargs") or message


def _first_words(message: Json) -> str:
    """A message's text is the same in every request; marks for caching around it are not."""
    content = first(_unwrapped(message), "content", "parts")
    if isinstance(content, list) and content:
        return text_at(content[0], "text")
    return content if isinstance(content, str) else ""


def _history_first(envelope: Record) -> list[str]:
    """A reply follows its request, though keys are often sorted."""
    keys = [key for key in envelope if key not in NOT_HISTORY]
    if isinstance(envelope.get("tools"), dict):
        keys.append("tools")  # LangGraph's node of that name, with its results
    return sorted(keys, key=("choices", "candidates", "response", "output", "outputs").__contains__)
