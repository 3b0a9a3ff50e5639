"""What reading found, and what it had to leave out."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from scarc.errors import InputError
from scarc.terminal import counted


@dataclass
class ReadReport:
    """Complete once the calls have all been read."""

    formats: Counter[str] = field(default_factory=Counter)  # files in each format
    statuses: Counter[str] = field(default_factory=Counter)
    files: int = 0
    skipped: int = 0
    first_skipped: str = ""  # FILE:LINE: why
    unknown_calls: int = 0  # in a shape that no reader knows, beside calls that were read
    first_unknown: str = ""  # FILE:LINE
    without_arguments: int = 0
    unreadable_arguments: int = 0
    unreadable_times: int = 0
    strays: list[str] = field(default_factory=list)  # why each was passed over
    unnamed: list[Path] = field(default_factory=list)  # earlier files of a record that was named
    folders: dict[Path, bool] = field(default_factory=dict)  # whether each held a trace

    @property
    def calls(self) -> int:
        return self.statuses.total()

    @property
    def failures(self) -> int:
        return self.statuses["failure"] + self.statuses["refused"]

    def add(self, other: "ReadReport") -> None:
        """Takes in the report on a later part."""
        self.formats.update(other.formats)
        self.statuses.update(other.statuses)
        self.files += other.files
        self.skipped += other.skipped
        self.first_skipped = self.first_skipped or other.first_skipped
        self.unknown_calls += other.unknown_calls
        self.first_unknown = self.first_unknown or other.first_unknown
        self.without_arguments += other.without_arguments
        self.unreadable_arguments += other.unreadable_arguments
        self.unreadable_times += other.unreadable_times
        self.strays += other.strays
        for folder, held in other.folders.items():
            self.folders[folder] = held or self.folders.get(folder, False)

    def require_traces(self) -> None:
        """Raises InputError for a folder in which no file was a trace, or if all were empty."""
        for folder, held in self.folders.items():
            if not held:
                raise InputError(f"{folder} holds no traces in a format that scarc reads")
        if self.strays and not self.files:
            raise InputError(self.strays[0])

    def summary(self) -> str:
        formats = ", ".join(sorted(self.formats))
        counts = f"{counted(self.calls, 'call')} and {counted(self.failures, 'failure')}"
        return f"Read {counts} from {counted(self.files, 'file')} ({formats})."

    def warnings(self) -> list[str]:
        lines = []
        if self.skipped:
            which = "at" if self.skipped == 1 else "the first at"
            lines.append(f"Skipped {counted(self.skipped, 'line')}, {which} {self.first_skipped}.")
        if self.unknown_calls:
            which = "at" if self.unknown_calls == 1 else "the first at"
            lines.append(
                f"Skipped what looks like {counted(self.unknown_calls, 'tool call')} in a shape "
                f"that scarc does not read, {which} {self.first_unknown}."
            )
        if self.without_arguments:
            lines.append(
                f"Skipped {counted(self.without_arguments, 'tool span')} with no arguments "
                "recorded; turn on content capture in the instrumentation."
            )
        if self.unreadable_arguments:
            lines.append(
                f"The arguments of {counted(self.unreadable_arguments, 'call')} are not a JSON "
                "object, so every test on them is undecided."
            )
        if self.unreadable_times:
            lines.append(
                f"The time of {counted(self.unreadable_times, 'call')} is neither ISO 8601 nor a "
                "number, so tests of it are undecided; write it like 2026-01-31T10:00:00Z."
            )
        if self.strays:
            which = "" if len(self.strays) == 1 else "for one, "
            files = counted(len(self.strays), "other file")
            lines.append(f"Passed over {files}; {which}{self.strays[0]}.")
        if self.unnamed:
            lines.append(f"Earlier calls are in {self.unnamed[0]}, which was not named.")
        return lines

    def lines(self) -> list[str]:
        """For standard error."""
        return [self.summary(), *self.warnings()]
