"""The Validator's cache: Scars are compiled from a run's calls, signed, and inherited."""

from collections.abc import Iterable, Sequence
from glob import iglob
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from platformdirs import user_config_path

import scarc
from scarc import Gate, keygen
from scarc.cohort.journal import Round, RoundOutcome

Call = dict[str, Any]

_DIGEST_TOKENS = 500
# The other outcomes, such as a failed audit or a timeout, are evidence of nothing.
_STATUSES: dict[RoundOutcome, Literal["ok", "failure", "refused", "blocked", "unknown"]] = {
    "discovery": "ok",
    "ok": "ok",
    "failure": "failure",
    "refused": "refused",
    "blocked": "blocked",
}
_NOT_RUN = ("invalid", "unaudited", "malformed")


class Scars:
    """`scars/` and `scars.bundle` in a folder. Without one, it blocks nothing and only records."""

    def __init__(
        self,
        folder: Path | None,
        key: str | Path | None = None,
        trust: str | Path | None = None,
    ) -> None:
        self._source = (folder or Path()) / "scars"
        self._bundle = self._source.with_suffix(".bundle")
        self._key, self._trust = (key, trust) if key or not folder else _own_key(trust)
        self._recorded: list[Call] = []
        self._digest: str | None = None
        self._has_recalled = False
        if folder and self._source_is_newer():
            self._sign()
        inherits = folder is not None and self._bundle.exists()
        self._gate = self._load() if inherits else Gate([], record=self._recorded.append)

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self._gate.rules]

    def digest(self, tools: Iterable[str]) -> str:
        if self._digest is None:
            self._digest = self._gate.digest(tools, _DIGEST_TOKENS)
        return self._digest

    def recall(self, run: str, rounds: Sequence[Round]) -> None:
        """Gives the gate the rounds that were played before it was loaded."""
        if self._has_recalled or not self._gate.reads_runs:
            return
        self._has_recalled = True
        for played in rounds:
            id, status = str(played.number), _STATUSES.get(played.outcome)
            if status:
                error, time = (
                    "" if status == "ok" else played.output,
                    (played.call or {}).get("time", ""),
                )
                call = scarc.Call(
                    played.tool, played.args, status, error, time=time, id=id, result=played.output
                )
                self._gate.recall(run, [call])
            elif played.outcome not in _NOT_RUN:  # it may have worked
                self.record(
                    self._gate.resume(played.tool, played.args, run=run, id=id), "unknown", ""
                )

    def begin(self, tool: str, args: dict[str, Any], run: str, id: str) -> Any:
        """The gate's attempt, with its `verdict`, to be handed to `record`."""
        return self._gate.begin(tool, args, run=run, id=id)

    def record(self, attempt: Any, outcome: RoundOutcome, output: str) -> Call | None:
        """The call as a line of a trace, with secrets scrubbed by the gate's recorder."""
        status = _STATUSES.get(outcome, "unknown")
        if status == "ok":
            attempt.finish(status, result=output)
        else:  # a run counts an unknown call as one that may have worked
            attempt.finish("blocked" if outcome in _NOT_RUN else status, output)
        return self._recorded.pop() | {"status": status} if self._recorded else None

    def compile(self, calls: Iterable[Call], seed: int, name: str) -> list[str]:
        """Learns into scars/NAME.scar, signs the folder, and gives the names of the new Scars."""
        from scarc import learn  # slow to load, and a run with no failure does not need it

        file = self._source / f"{name}.scar"
        if not file.exists():  # else an interrupted run has written it, and may not have signed it
            # The source also has the revoked rules, which must not be learned again.
            known: list[Any] = [*self._gate.rules, *filter(Path.exists, [self._source])]
            learned = learn(calls, known=known, seed=seed)
            if not learned.rules:
                return []
            self._source.mkdir(exist_ok=True)
            draft = file.with_suffix(".tmp")
            draft.write_text(learned.text, encoding="utf-8")
            draft.replace(file)
        self._sign()
        if self._gate.generation is None:
            self._gate = self._load()
        else:
            self._gate.reload()
        self._digest, self._has_recalled = None, False
        return [rule.name for rule in Gate.from_source(file.read_text(encoding="utf-8")).rules]

    def _source_is_newer(self) -> bool:
        """Failures that the source matches teach nothing, so no compile would come to sign it."""
        signed = self._bundle.stat().st_mtime_ns if self._bundle.exists() else -1
        names = iglob("**/*.scar", root_dir=self._source, recursive=True)  # follows links
        return any((self._source / name).stat().st_mtime_ns > signed for name in names)

    def _sign(self) -> None:
        from scarc import sign

        sign(self._source, self._key, self._bundle, trust=self._trust)

    def _load(self) -> Gate:
        return Gate.load(self._bundle, self._trust, record=self._recorded.append, remember=False)


def _own_key(trust: str | Path | None) -> tuple[Path, str | Path]:
    """An operator key with its own trust file, so that no other gate of the user's trusts it."""
    folder = user_config_path("scarc") / "cohort"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(folder / ".lock"):
        if not (folder / "key").exists():
            keygen(folder / "key", role="operator", trust=folder / "trust")
    return folder / "key", trust or folder / "trust"
