"""Runs in Redis, for many machines. A run is one hash, so it expires, or is lost, as a whole."""

from __future__ import annotations

from contextlib import nullcontext
from itertools import chain
from urllib.parse import unquote, urlsplit

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from scarc.errors import InputError
from scarc.history.fields import SEAL_LENGTH
from scarc.history.shared import HEAD, Overtaken
from scarc.history.store import Unreachable
from scarc.rules.limits import RUN_SECONDS
from scarc.rules.values import Json

_TIMEOUT_SECONDS = 1.0
_VERSION = b"version"  # the head's seal, which differs with each commit
# The arguments are the version that was read, whether to empty the run, its lifetime, and fields.
# Redis refuses a script's first write when it is full, so that write is never the deletion.
_COMMIT = """
if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'version', '')
if ARGV[2] == 'new' then redis.call('DEL', KEYS[1]) end
for at = 4, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 1]) end
return redis.call('EXPIRE', KEYS[1], ARGV[3])
"""


class RedisDatabase:
    is_parallel = True

    def __init__(self, url: str) -> None:
        self._url = url
        try:
            parts = urlsplit(url)
            if parts.scheme != "unix" and url.count("@") != parts.netloc.count("@"):
                raise ValueError  # a part of the password would be taken for the host
            self._client = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            pool = self._client.connection_pool
            pool.connection_kwargs["decode_responses"] = False
            pool.connection_class(**pool.connection_kwargs)  # tries the options, with no connection
        except (ValueError, TypeError, RedisError):
            advice = "check its port and options, and percent-encode its password"
            raise InputError(f"the history's Redis URL cannot be read: {advice}") from None
        self._password = unquote(parts.password or "") or pool.connection_kwargs.get("password")
        self.title = f"Redis at {parts.netloc.rpartition('@')[2]}{parts.path}"

    def __reduce__(self) -> tuple[type[RedisDatabase], tuple[str]]:
        return RedisDatabase, (self._url,)

    def transaction(self, key: str) -> nullcontext[_Transaction]:
        return nullcontext(_Transaction(self, f"scarc:run:{key}"))

    def send(self, *command: object) -> Json:
        try:
            return self._client.execute_command(*command)  # type: ignore[no-untyped-call]
        except (RedisError, OSError, ValueError) as error:
            why = str(error).rstrip(".")
            if self._password:  # a server that does not know a command repeats it
                why = why.replace(self._password, "…")
            raise Unreachable(f"{self.title} cannot be used ({why})") from None


class _Transaction:
    """A transaction that checks a version. A lock could be left behind by a killed process."""

    def __init__(self, database: RedisDatabase, key: str) -> None:
        self._send, self._key = database.send, key
        self._version: bytes | None = None

    def read(self, name: bytes) -> bytes | None:
        version, value = self._send("HMGET", self._key, _VERSION, name)
        if self._version not in (None, version or b""):
            raise Overtaken
        self._version = version or b""
        return None if value is None else bytes(value)

    def commit(self, changes: dict[bytes, bytes], is_new: bool) -> None:
        fields = chain(*changes.items(), (_VERSION, changes[HEAD][:SEAL_LENGTH]))
        options = self._version, "new" if is_new else "", RUN_SECONDS
        if not self._send("EVAL", _COMMIT, 1, self._key, *options, *fields):
            raise Overtaken
