"""A hook's options, and the bundles and the record that they come to for one event."""

from __future__ import annotations

import _thread
import os
from typing import TYPE_CHECKING

from scarc.errors import InputError
from scarc.integrations.hooks.state import (
    RECORD_FILE_BYTES,
    ProjectState,
    files_of_record,
    has_bundle,
    personal_bundle,
)
from scarc.rules.values import Json
from scarc.trust.locations import DEFAULT_BUNDLE, trust_path

if TYPE_CHECKING:
    from scarc.rules.call import Call

DEFAULT_DEADLINE = 10.0
RECORD_ON, RECORD_OFF = "on", "off"  # what `--record` takes besides a file


class Options:
    """A hook's command line, read without click, which takes longer to load than a hook to run."""

    state: ProjectState  # this and the next two are known after `locate`
    bundles: list[str]  # the project's comes first
    found_bundle: str  # one that no option names, so that a stranger's cannot lock the agent out

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.context: dict[str, Json] = {}
        self.is_global = "--global" in words
        given = dict.fromkeys(("--bundle", "--trust", "--record", "--history", "--deadline"), "")
        remaining = (word for word in words if word != "--global")
        for word in remaining:
            option, equals, value = word.partition("=")
            value = value if equals else next(remaining, "")
            if option == "--context" and "=" in value:
                key, _, text = value.removeprefix("$").partition("=")
                self.context[key] = text
            elif option in given and value:
                given[option] = value
            else:
                raise InputError(f"{option} is not an option of the hook, or lacks its value")
        self.bundle = given["--bundle"] or (personal_bundle() if self.is_global else DEFAULT_BUNDLE)
        self.trust, self.history = trust_path(given["--trust"]), given["--history"]
        self.record = given["--record"] or RECORD_ON
        self.records = self.record != RECORD_OFF
        self.deadline = _seconds(given["--deadline"])
        self._writing = _thread.allocate_lock()
        self._has_written = False

    def locate(self, workspace: str) -> None:
        """Finds the project, from the bundle's place or else from where the agent works."""
        folder, name = os.path.split(os.path.abspath(self.bundle))
        has_moved = name == DEFAULT_BUNDLE and not os.path.isdir(folder)
        is_in_project = name == DEFAULT_BUNDLE and not (self.is_global or has_moved)
        self.state = ProjectState(folder if is_in_project else workspace)
        home = next(filter(has_bundle, (self.state.main_root, self.state.root)), "")
        found = os.path.join(home, DEFAULT_BUNDLE) if home else ""
        if self.is_global:
            self.found_bundle = "" if found == self.bundle else found
            bundles = [self.found_bundle, self.bundle]
        else:
            self.found_bundle, personal = "", personal_bundle()
            own = found if found and has_moved else self.bundle
            bundles = [own, personal if os.path.lexists(personal) else ""]
        self.bundles = list(dict.fromkeys(filter(None, bundles)))

    @property
    def record_path(self) -> str:
        return self.state.record if self.record == RECORD_ON else self.record

    def record_files(self) -> list[str]:
        """The files that hold calls, of the default record and then of any that is named."""
        named = os.path.abspath(self.record_path) if self.records else self.state.record
        records = dict.fromkeys([self.state.record, named])
        files = (file for record in records for file in files_of_record(record))
        return [file for file in files if os.path.isfile(file) and os.path.getsize(file)]

    def write(self, call: Call) -> None:
        """Records the event's call. The first one counts: the deadline's thread may write too."""
        with self._writing:
            if not self._has_written:
                self.append(call)
                self._has_written = True

    def append(self, call: Call) -> None:
        """Loads the recorder only when there is something to record."""
        if not self.records:
            return
        from scarc.traces.recorder import Recorder

        if self.record == RECORD_ON:
            Recorder(self.state.record, RECORD_FILE_BYTES).write(call)
            self.state.drop_oldest_calls()
        else:
            Recorder(self.record).write(call)


def _seconds(text: str) -> float:
    if not text:
        return DEFAULT_DEADLINE
    if not text.replace(".", "", 1).isdecimal():
        raise InputError("--deadline takes a number of seconds")
    return float(text)
