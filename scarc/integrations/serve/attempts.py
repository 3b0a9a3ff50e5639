"""The calls that have begun on this server, and wait for their outcome."""

import secrets
from collections import OrderedDict
from typing import NamedTuple

from scarc.gate.attempt import Attempt
from scarc.rules.call import Request

MAX_OPEN = 10_000
MAX_OPEN_BYTES = 128 * 1024 * 1024


class _Open(NamedTuple):
    attempt: Attempt
    request: Request
    size: int


class Attempts:
    """Open calls, by names that no other server gives. Past a limit, the oldest end as unknown."""

    def __init__(self) -> None:
        self.server = secrets.token_hex(8)
        self._open: OrderedDict[str, _Open] = OrderedDict()
        self._by_id: dict[str | None, dict[str, Request]] = {}
        self._count = self._bytes = 0
        self._last_dropped = self._name(0)

    def _name(self, number: int) -> str:
        return f"{self.server}-{number:012x}"  # so that names sort by age

    def new_name(self) -> str:
        self._count += 1
        return self._name(self._count)

    def hold(self, name: str, attempt: Attempt, request: Request, size: int) -> None:
        self._open[name] = _Open(attempt, request, size)
        self._by_id.setdefault(request.id, {})[name] = request
        self._bytes += size
        while len(self._open) > MAX_OPEN or self._bytes > MAX_OPEN_BYTES:
            self._drop_oldest()

    def get(self, name: str) -> Attempt | None:
        return self._open[name].attempt if name in self._open else None

    def take(self, name: str) -> Attempt | None:
        if name not in self._open:
            return None
        attempt, request, size = self._open.pop(name)
        self._bytes -= size
        namesakes = self._by_id[request.id]
        del namesakes[name]
        if not namesakes:
            del self._by_id[request.id]
        return attempt

    def with_id(self, id: str) -> dict[str, Request]:
        """By name, the oldest first."""
        return self._by_id.get(id, {})

    def has_finished(self, name: str) -> bool:
        """Of a name that is not open: whether it is sure to have had its outcome here."""
        return self._last_dropped < name <= self._name(self._count)

    def close(self) -> None:
        while self._open:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        self._last_dropped = next(iter(self._open))
        if attempt := self.take(self._last_dropped):
            attempt.finish("blocked" if attempt.verdict.blocked else "unknown")
