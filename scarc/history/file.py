"""Runs in one SQLite file, for the processes of one machine."""

from __future__ import annotations

import os
from _sqlite3 import Connection, Error  # `sqlite3` also imports `datetime`, which slows a hook
from time import time

from scarc.errors import InputError
from scarc.history.shared import PATIENCE_SECONDS
from scarc.history.store import Unreachable
from scarc.rules.limits import RUN_SECONDS

_APPLICATION_ID = 0x53434152  # "SCAR"
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "CREATE TABLE runs (run TEXT PRIMARY KEY, used REAL) WITHOUT ROWID",
    "CREATE INDEX by_use ON runs (used)",
    "CREATE TABLE fields (run TEXT, name BLOB, value BLOB, PRIMARY KEY (run, name))",
)
_SWEPT_AT_ONCE = 20
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class FileDatabase:
    """An SQLite file. Each transaction opens it anew, so it may be replaced at any time."""

    is_parallel = False  # the file has one lock

    def __init__(self, path: str) -> None:
        if not path or "\0" in path:
            raise InputError("the history needs a file's path")
        self.path = os.path.abspath(os.path.expanduser(path))
        self.title = f"the history file {self.path}"

    def transaction(self, key: str) -> _Transaction:
        return _Transaction(self, key)


class _Transaction:
    """A transaction that holds the file's write lock from start to end."""

    def __init__(self, database: FileDatabase, key: str) -> None:
        self._path, self._title, self._key = database.path, database.title, key

    def __enter__(self) -> _Transaction:
        try:
            if not os.path.exists(self._path):
                os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
                os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600))
            if not os.path.isfile(self._path):
                raise Unreachable(f"{self._title} is not a file")
            self._connection = Connection(self._path, PATIENCE_SECONDS, isolation_level=None)
        except (OSError, Error) as error:
            raise self._unreachable(error) from None
        try:
            self._begin()
        except BaseException:
            self._connection.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def _begin(self) -> None:
        self._run("PRAGMA secure_delete = ON")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("BEGIN IMMEDIATE")
        if self._run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            if self._run("SELECT 1 FROM sqlite_master"):
                raise Unreachable(f"{self._title} is another program's database")
            try:
                os.chmod(self._path, 0o600)  # it may have been made empty beforehand
            except OSError as error:
                raise self._unreachable(error) from None
            for statement in _SCHEMA:
                self._run(statement)

    def read(self, name: bytes) -> bytes | None:
        rows = self._run("SELECT value FROM fields WHERE run = ? AND name = ?", self._key, name)
        return rows[0][0] if rows else None  # type: ignore[return-value]

    def commit(self, changes: dict[bytes, bytes], is_new: bool) -> None:
        now = time()
        sweep = "SELECT run FROM runs WHERE used < ? LIMIT ?"
        gone = [key for (key,) in self._run(sweep, now - RUN_SECONDS, _SWEPT_AT_ONCE)]
        for key in gone:
            if key != self._key:
                self._delete(key)
        if is_new:
            self._delete(self._key)
        self._run("REPLACE INTO runs VALUES (?, ?)", self._key, now)
        for name, value in changes.items():
            self._run("REPLACE INTO fields VALUES (?, ?, ?)", self._key, name, value)
        self._run("COMMIT")

    def _delete(self, key: object) -> None:
        self._run("DELETE FROM fields WHERE run = ?", key)
        self._run("DELETE FROM runs WHERE run = ?", key)

    def _run(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except (Error, UnicodeError) as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: Exception) -> Unreachable:
        if isinstance(error, OSError):
            return Unreachable(f"{self._title} cannot be opened ({error.strerror})")
        if getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
            return Unreachable(f"{self._title} is damaged ({error}); the user must move it away")
        return Unreachable(f"{self._title} cannot be used ({error})")
