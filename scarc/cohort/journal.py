"""A run's record, written as it goes, from which an interrupted run carries on.

Each line is a JSON object with a `kind`: "start", "step" (something paid for or not to be done
twice), "round", "compiled" or "end".
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from scarc import InputError
from scarc.cohort.server import without_keys

FORMAT = 1
_JOURNAL = "journal.jsonl"
_END = json.dumps({"kind": "end"}).encode() + b"\n"

RoundOutcome: TypeAlias = Literal[
    "discovery",
    "ok",
    "failure",
    "unknown",
    "blocked",
    "invalid",
    "refused",
    "unaudited",
    "malformed",
]


@dataclass
class Round:
    """One proposal and all that went with it. Dictionaries are by agent; `call` is its trace."""

    number: int
    proposer: str
    limits: dict[str, int]
    outcome: RoundOutcome = "malformed"
    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    call: dict[str, Any] | None = None
    messages: list[tuple[str, str]] = field(default_factory=list)
    cited: dict[str, list[str]] = field(default_factory=dict)
    tokens: dict[str, int] = field(default_factory=dict)
    rewards: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    audits: int = 0


class Journal:
    """The folder of one run: `journal.jsonl`, and `trace.jsonl`, which is derived from it."""

    def __init__(self, folder: Path, keys: Iterable[str] = ()) -> None:
        self.folder = folder
        self.trace = folder / "trace.jsonl"
        self.identity: Any = None
        self.rounds: list[Round] = []
        self.compiled_rounds = 0
        self.learned: list[str] = []
        self._path = folder / _JOURNAL
        self._keys = list(keys)
        self._steps: dict[str, Any] = {}
        if self._path.exists():
            self._read()

    def evidence(self) -> Iterator[dict[str, Any]]:
        """The calls of every run in the folder: no new Scar may block what worked for another."""
        for trace in sorted(self.folder.parent.glob(f"*/{self.trace.name}")):
            for line in trace.read_bytes().split(b"\n")[:-1]:  # less what a crash left unfinished
                try:
                    yield json.loads(line)
                except ValueError:
                    raise InputError(f"{trace} is damaged") from None

    def open(self, identity: Any) -> None:
        """Starts the run, or mends the trace of one that stopped between two writes."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # it holds tools' raw output
        if self.identity is None:
            self.write("start", format=FORMAT, identity=identity)
        calls = [played.call for played in self.rounds if played.call]
        draft = self.trace.with_name(".trace.tmp")
        draft.write_text("".join(json.dumps(call) + "\n" for call in calls))
        draft.replace(self.trace)

    def has(self, step: str) -> bool:
        return step in self._steps

    def once(self, step: str, work: Callable[[], Any]) -> Any:
        """The JSON value of `work`, which is not done again if this round has recorded it."""
        if step not in self._steps:
            self.write("step", step=step, value=work())
        return self._steps[step]

    def add(self, played: Round) -> Round:
        self.write("round", round=vars(played))
        if call := self.rounds[-1].call:
            _append(self.trace, call)
        return self.rounds[-1]

    def write(self, kind: str, **fields: Any) -> None:
        entry = {"kind": kind} | without_keys(fields, self._keys)
        _append(self._path, entry)
        self._apply(entry)

    def _apply(self, entry: dict[str, Any]) -> None:
        match entry["kind"]:
            case "start":
                if entry["format"] > FORMAT:
                    raise InputError(f"{self._path} was written by a later scarc")
                self.identity = entry["identity"]
            case "step":
                self._steps[entry["step"]] = entry["value"]
            case "round":
                self.rounds.append(Round(**entry["round"]))
                self._steps.clear()
            case "compiled":
                self.compiled_rounds = len(self.rounds)
                self.learned += entry["rules"]

    def _read(self) -> None:
        with self._path.open("r+b") as lines:
            for number, line in enumerate(lines, 1):
                if not line.endswith(b"\n"):
                    lines.truncate(lines.tell() - len(line))  # the process died in this write
                    break
                try:
                    self._apply(json.loads(line))
                except (ValueError, LookupError, TypeError):
                    raise InputError(f"{self._path}:{number} is damaged") from None


def journal_for(runs: Path, identity: Any, keys: Sequence[str]) -> Journal:
    """The unfinished run that has this identity, or else a new one."""
    numbered = {int(run.name): run for run in runs.glob("*") if run.name.isdecimal()}
    for _, run in sorted(numbered.items()):
        if not _has_ended(run / _JOURNAL):
            journal = Journal(run, keys)
            if journal.identity == without_keys(identity, keys):
                return journal
    return Journal(runs / f"{max(numbered, default=0) + 1:04}", keys)


def _has_ended(path: Path) -> bool:
    """By the last line alone, so that the hundredth generation starts as quickly as the first."""
    if not path.exists() or path.stat().st_size < len(_END):
        return False
    with path.open("rb") as file:
        file.seek(-len(_END), os.SEEK_END)
        return file.read() == _END


def _append(path: Path, entry: Any) -> None:
    with path.open("ab") as file:
        file.write(json.dumps(entry).encode() + b"\n")
