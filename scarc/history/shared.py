"""Runs that several processes share: all that the file store and the Redis store have in common."""

from __future__ import annotations

import os
from _thread import RLock, start_new_thread
from collections.abc import Callable, Sequence
from time import monotonic, sleep, time
from typing import TYPE_CHECKING, TypeAlias

from scarc.history.fields import Damaged, Fields, name_of, sealed, unsealed
from scarc.history.store import Answer, Unreachable
from scarc.history.stored_run import StoredRun
from scarc.rules.limits import RUN_SECONDS
from scarc.rules.runs.run import Event, Run
from scarc.rules.values import Json

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Protocol

    class Transaction(Protocol):
        """One run's fields. Both methods raise Unreachable, or Overtaken if the run has changed."""

        def read(self, name: bytes) -> bytes | None: ...

        def commit(self, changes: dict[bytes, bytes], is_new: bool) -> None:
            """Writes all or nothing, and keeps the run for a week. `is_new` empties it first."""

    class Database(Protocol):
        title: str  # for messages
        is_parallel: bool  # whether threads may be in transactions on different runs at once

        def transaction(self, key: str) -> AbstractContextManager[Transaction]: ...


Change: TypeAlias = Callable[[Run], Sequence[Event]]

HEAD = b"head"  # the field that is read first, and written in every commit
PATIENCE_SECONDS = 5.0  # for other processes that are changing the same run
MAX_WAITING = 10_000  # changes, over all runs
_MOST_BACKLOGS = 100_000
_MOST_REPLICAS = 10_000
_MOST_CACHED_BYTES = 32 << 20
_RECENT_COMMITS = 64
_TOKEN_LENGTH = 6
_RENEWAL_SECONDS = 60  # a call that changes nothing renews its run only this often
_RETRY_SECONDS = 1.0
_SLOW_SECONDS = 0.5

# Each run has one of these. A fork waits for them all, so no child inherits half a transaction.
_locks = [RLock() for _ in range(32)]
for _lock in _locks:
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Overtaken(Exception):
    """Another process changed the run during a transaction."""


class _Head:
    """Where a run stands. Each commit has a random token, and `origin` is that of the first."""

    __slots__ = ("commits", "is_lost", "origin", "summary", "tokens", "used")

    def __init__(self, stored: Json = (b"", 0, b"", 0.0, False, None)) -> None:
        self.used: float
        self.origin, self.commits, self.tokens, self.used, self.is_lost, self.summary = stored

    def next(self, token: bytes, summary: Json) -> Json:
        tokens = (token + self.tokens)[: _RECENT_COMMITS * _TOKEN_LENGTH]
        return self.origin or token, self.commits + 1, tokens, time(), self.is_lost, summary

    def has_expired(self) -> bool:
        return time() - self.used > RUN_SECONDS


class _Replica:
    """The last commit of a run that this process saw, and the fields that it has read of it."""

    __slots__ = ("commits", "fields", "origin", "token", "touched", "used")

    def __init__(self) -> None:
        self.fields: dict[bytes, bytes | None] = {}
        self.origin = self.token = b""
        self.commits, self.used, self.touched = 0, 0.0, 0.0

    def is_ahead_of(self, head: _Head) -> bool:
        """Whether the store has lost a commit. Close to its expiry, a run may rightly be gone."""
        if time() - self.used > RUN_SECONDS - _RENEWAL_SECONDS:
            return False
        since = head.commits - self.commits
        if head.origin != self.origin or since < 0:
            return True
        return since < _RECENT_COMMITS and not head.tokens.startswith(
            self.token, since * _TOKEN_LENGTH
        )

    def move_to(self, head: _Head) -> None:
        self.origin, self.commits, self.used = head.origin, head.commits, head.used
        self.token = head.tokens[:_TOKEN_LENGTH]


class _Backlog:
    """The changes to a run that this process has not yet stored."""

    def __init__(self) -> None:
        self.changes: list[Change] = []
        self.has_overflowed = False
        # Commits that got no answer, by token: how many of the changes each one held, and the
        # steps that it opened for a call whose caller was then told that nothing was added.
        self.unanswered: dict[bytes, tuple[int, list[int]]] = {}

    def apply_to(self, run: Run, head: _Head) -> None:
        done = 0
        for token, (held, steps) in self.unanswered.items():
            if token in head.tokens:
                done = max(done, held)
                for step in steps:
                    run.apply(("finish", step, ()))
        for change in self.changes[done:]:
            for event in change(run):
                run.apply(event)


class SharedStore:
    """Runs in a database. A step reads a head and the fields that rules need, and commits once."""

    is_shared = True

    def __init__(self, database: Database) -> None:
        self._database = database
        self._replicas: dict[str, _Replica] = {}
        self._cached_bytes = 0
        self._backlogs: dict[str, _Backlog] = {}
        self._waiting = 0
        self._is_retrying = False
        self._process = os.getpid()
        self._outage = 0.0, ""  # until when the store is left alone, and why

    def __deepcopy__(self, memo: object) -> SharedStore:
        return self

    def __reduce__(self) -> tuple[type[SharedStore], tuple[Database]]:
        return SharedStore, (self._database,)

    def update(self, name: str, decide: Callable[[Run], tuple[Answer, Sequence[Event]]]) -> Answer:
        with self._lock_for(name):
            return self._step(name, decide)

    def add(self, name: str, events: Change) -> None:
        with self._lock_for(name):
            backlog = self._backlogs.setdefault(name, _Backlog())
            if len(self._backlogs) > _MOST_BACKLOGS:
                self._forget_backlog(name)
            elif self._waiting < MAX_WAITING:
                backlog.changes.append(events)
                self._waiting += 1
            else:
                backlog.has_overflowed = True
            self._settle(name)

    def touch(self, name: str) -> None:
        replica = self._replicas.get(name)
        if replica is None or time() - replica.touched > _RENEWAL_SECONDS:
            with self._lock_for(name):
                self._settle(name)

    @property
    def is_behind(self) -> bool:
        """Whether calls or outcomes are waiting for the store to come back."""
        return bool(self._backlogs)

    def drop_backlogs(self) -> None:
        """For a caller that keeps what is waiting by itself."""
        for name in list(self._backlogs):
            with self._lock_for(name):
                self._forget_backlog(name)

    def _lock_for(self, name: str) -> RLock:
        if self._process != os.getpid():  # the parent stores its own backlogs
            self._backlogs, self._waiting, self._is_retrying = {}, 0, False
            self._process = os.getpid()
        return _locks[hash(name) % len(_locks) if self._database.is_parallel else 0]

    def _settle(self, name: str) -> bool:
        try:
            return self._step(name, lambda _: (True, ()))
        except Unreachable:
            return False

    def _step(self, name: str, decide: Callable[[Run], tuple[Answer, Sequence[Event]]]) -> Answer:
        start = monotonic()
        try:
            if start < self._outage[0]:
                raise Unreachable(self._outage[1])
            return self._until_first(name, decide, start + PATIENCE_SECONDS)
        except Unreachable as error:
            if start >= self._outage[0] and monotonic() - start > _SLOW_SECONDS:
                self._outage = monotonic() + _RETRY_SECONDS, str(error)  # not every call waits
            if self._backlogs and not self._is_retrying:
                self._is_retrying = True
                start_new_thread(self._retry, ())
            raise

    def _until_first(
        self, name: str, decide: Callable[[Run], tuple[Answer, Sequence[Event]]], deadline: float
    ) -> Answer:
        """Decides anew each time that another process commits first."""
        title = self._database.title
        while monotonic() < deadline:
            try:
                with self._database.transaction(name_of(name).hex()) as transaction:
                    return self._attempt(name, transaction, decide)
            except Overtaken:
                sleep(os.urandom(1)[0] / 100_000)  # so that rivals fall out of step
            except Damaged:
                raise Unreachable(f"this run is damaged in {title}; go on in a new run") from None
        raise Unreachable(f"this run is too busy in {title}")

    def _attempt(
        self,
        name: str,
        transaction: Transaction,
        decide: Callable[[Run], tuple[Answer, Sequence[Event]]],
    ) -> Answer:
        replica, backlog = self._replica(name), self._backlogs.get(name)
        stored = transaction.read(HEAD)
        head = _Head() if stored is None else _Head(unsealed(HEAD, stored))
        if head.has_expired():
            head = _Head()
        if head.is_lost or replica.is_ahead_of(head) or (backlog and backlog.has_overflowed):
            if not head.is_lost:  # other processes must not trust what is left either
                head.is_lost = True
                head = _Head(lost := head.next(os.urandom(_TOKEN_LENGTH), None))
                transaction.commit({HEAD: sealed(HEAD, lost)}, True)
            replica.move_to(head)
            self._forget_backlog(name)
            raise Unreachable(f"{self._database.title} lost calls of this run; go on in a new run")
        if replica.token != head.tokens[:_TOKEN_LENGTH]:
            replica.fields.clear()
        replica.move_to(head)

        cache = replica.fields

        def read(field: bytes) -> bytes | None:
            if head.commits and field not in cache:
                self._keep(cache, field, transaction.read(field))
            return cache.get(field)

        fields = Fields(read)
        run = StoredRun(fields, head.summary)
        before = run.steps, len(run.open)
        if backlog:
            backlog.apply_to(run, head)
        steps = run.steps
        answer, events = decide(run)
        for event in events:
            run.apply(event)
        is_due = head.commits and time() - head.used > _RENEWAL_SECONDS
        if is_due or (run.steps, len(run.open)) != before or (backlog and backlog.unanswered):
            token = os.urandom(_TOKEN_LENGTH)
            changes, following = fields.changes(), head.next(token, run.summary())
            try:
                transaction.commit(changes | {HEAD: sealed(HEAD, following)}, not head.commits)
            except Unreachable:
                backlog = self._backlogs.setdefault(name, _Backlog())
                opened = list(range(steps + 1, run.steps + 1))
                backlog.unanswered[token] = len(backlog.changes), opened
                if len(backlog.unanswered) > _RECENT_COMMITS:
                    del backlog.unanswered[next(iter(backlog.unanswered))]
                raise
            replica.move_to(_Head(following))
            for field, value in changes.items():
                self._keep(cache, field, value)
        self._forget_backlog(name)
        return answer

    def _replica(self, name: str) -> _Replica:
        """Those that were used longest ago make room."""
        replica = self._replicas[name] = self._replicas.pop(name, _Replica())
        replica.touched = time()
        if len(self._replicas) > _MOST_REPLICAS:
            for oldest in list(self._replicas)[: _MOST_REPLICAS // 10]:
                self._replicas.pop(oldest, None)
        if self._cached_bytes > _MOST_CACHED_BYTES:
            self._cached_bytes = 0
            for one in list(self._replicas.values()):
                one.fields = {}
        return replica

    def _keep(self, cache: dict[bytes, bytes | None], field: bytes, value: bytes | None) -> None:
        self._cached_bytes += 150 + len(value or b"")  # about what an entry takes
        cache[field] = value

    def _forget_backlog(self, name: str) -> None:
        if backlog := self._backlogs.pop(name, None):
            self._waiting = self._waiting - len(backlog.changes) if self._backlogs else 0

    def _retry(self) -> None:
        """Other processes count on these calls, so they cannot wait for this one's next."""
        try:
            while self._backlogs:
                sleep(_RETRY_SECONDS / 2)
                for name in list(self._backlogs):
                    with self._lock_for(name):
                        if not self._settle(name) and name in self._backlogs:
                            self._backlogs[name] = self._backlogs.pop(name)  # others go first
                            break
        finally:
            self._is_retrying = False
