"""A project's lessons on disk. A hook reads them when a session starts, so this stays light."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias

from scarc.errors import InputError
from scarc.rules.values import Json

Kind: TypeAlias = Literal["learned", "proposed", "dismissed"]


class Lesson(NamedTuple):
    """A rule that waits for review, or that a review has dismissed. It blocks nothing."""

    kind: Kind
    id: str  # the rule's, which depends on its logic alone
    name: str
    source: str  # for the reviewer only: its `reason` may quote an error
    imports: str
    tools: list[str]
    condition: Json  # in the codec's form
    failed: str = ""
    worked: str = ""
    cause: str = ""  # the name of a `Cause`
    failures: int = 0
    sessions: int = 0
    successes: int = 0
    confidence: float = 0.0
    is_condition: bool = False  # whether `failed` is the condition, and not a command or a name
    call: str = ""  # a digest of the call that a proposal is against


class Lessons:
    """All that is stored. Learned lessons are in order, with the likeliest to matter first."""

    def __init__(self, stored: dict[str, Json]) -> None:
        self.all = [Lesson(**one) for one in stored.get("all", ())]
        self.read: dict[str, int] = dict(stored.get("read", {}))  # see `record.extent`
        self.known: list[str] = list(stored.get("known", ()))  # ids of the rules that existed
        self.told: list[str] = list(stored.get("told", ()))  # ids that the user has heard of

    def of(self, kind: Kind) -> list[Lesson]:
        return [one for one in self.all if one.kind == kind]


class Store:
    """The file of lessons, in a project's state folder."""

    def __init__(self, project_folder: str) -> None:
        self.folder = os.path.join(project_folder, "lessons")
        self.file = os.path.join(self.folder, "lessons.json")

    def load(self) -> Lessons:
        try:
            with open(self.file, "rb") as stream:
                return Lessons(json.load(stream))
        except FileNotFoundError:
            return Lessons({})
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{self.file} is damaged; delete it, and it is learned anew") from None

    @contextmanager
    def editing(self) -> Iterator[Lessons]:
        from pathlib import Path

        from scarc.files import write_atomically

        with self.lock("editing"):
            yield (lessons := self.load())
            stored = {**vars(lessons), "all": [one._asdict() for one in lessons.all]}
            write_atomically(Path(self.file), json.dumps(stored), 0o600)

    @contextmanager
    def lock(self, job: str, *, waits: bool = True) -> Iterator[None]:
        """One process at a time does a job. Without `waits`, a second gets BlockingIOError."""
        import fcntl

        for folder in (os.path.dirname(self.folder), self.folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        with open(os.path.join(self.folder, f"{job}.lock"), "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield
