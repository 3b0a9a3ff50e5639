"""Publishes the checker's diagnostics after each change, and the prover's when they come."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import Library
from scarc.errors import InputError
from scarc.syntax.problem import Problem

from ..background.assistant import Assistant
from ..workspace import Project, Workspace
from .documents import Documents
from .text import Text

MOST_IN_A_FILE = 1_000

_PAUSE_BEFORE_PROVING = 0.25  # seconds without an edit
_PAUSE_BEFORE_CATCHING_UP = 0.1
_SLOW = 0.1  # seconds: a check that took so long has made a great many objects
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_SUPERFLUOUS = ("covered", "never-blocks")

_log = logging.getLogger(__name__)


class Publisher:
    def __init__(
        self,
        workspace: Workspace,
        documents: Documents,
        assistant: Assistant,
        send: Callable[[types.PublishDiagnosticsParams], None],
        on_pause: Callable[[], None],
    ) -> None:
        self._on_pause = on_pause
        self._workspace, self._documents = workspace, documents
        self._assistant, self._send = assistant, send
        self._sent: dict[Path, types.PublishDiagnosticsParams] = {}
        self._proved: dict[Project, Library] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._proving: asyncio.Task[None] | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._catching_up: asyncio.Task[None] | None = None
        self._checked_at = self._check_took = 0.0

    def schedule(self) -> None:
        """After a slow check it waits a little, so that edits that queued up make one check."""
        if self._catching_up:
            self._catching_up.cancel()
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._check_took / 20, self._check)

    def _check(self) -> None:
        self._timer, started = None, time.monotonic()
        self._publish()
        self._checked_at = time.monotonic()
        self._check_took = self._checked_at - started
        if self._check_took > _SLOW:
            gc.freeze()  # or the collector would stop an edit to look through all the trees
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(_PAUSE_BEFORE_PROVING, self._on_pause)
        if behind := [one for one in self._workspace.shown_projects() if one.is_behind]:
            self._catching_up = asyncio.create_task(self._catch_up(behind))
        if self._proving is None or self._proving.done():
            self._proving = asyncio.create_task(self._prove())

    async def _catch_up(self, projects: list[Project]) -> None:
        await asyncio.sleep(_PAUSE_BEFORE_CATCHING_UP)
        for project in projects:
            await project.catch_up(self._workspace.texts)
        self._catching_up = None
        self.schedule()

    async def _prove(self) -> None:
        while waiting := self._unproved():
            pause = self._checked_at + _PAUSE_BEFORE_PROVING - time.monotonic()
            if pause > 0:
                await asyncio.sleep(pause)
                continue
            project, library = waiting
            self._proved[project] = library
            try:
                findings = await self._assistant.findings(project.paths, library)
            except Exception:
                _log.exception("the prover failed on %s", project.root)
                continue
            if findings and project.library is library:
                project.findings = findings
                self._publish()

    def _unproved(self) -> tuple[Project, Library] | None:
        for project in self._workspace.shown_projects():
            library = project.library
            if library and not project.is_behind and self._proved.get(project) is not library:
                return project, library
        return None

    def _publish(self) -> None:
        by_path = self._gathered()
        for path in {*by_path, *self._sent}:
            uri, version = self._documents.uri(path), self._documents.version(path)
            params = types.PublishDiagnosticsParams(uri, by_path.get(path, []), version)
            if self._sent.get(path) != params:
                self._send(params)
            self._sent[path] = params
            if path not in by_path:
                del self._sent[path]

    def _gathered(self) -> dict[Path, list[types.Diagnostic]]:
        """A file in several libraries has each diagnostic once."""
        by_path: dict[Path, list[types.Diagnostic]] = {path: [] for path in self._workspace.texts}
        distinct: dict[Path, dict[Problem, Diagnostic]] = {}
        for project in self._workspace.shown_projects():
            try:
                library = project.load(self._workspace.texts)
            except InputError as error:
                for path in self._workspace.texts:
                    if self._workspace.project_of(path) is project:
                        by_path[path] = [_note(str(error), types.DiagnosticSeverity.Error)]
                continue
            for found in (*library.diagnostics, *project.findings):
                assert found.source.path
                distinct.setdefault(found.source.path, {}).setdefault(found.problem, found)
        for path, diagnostics in distinct.items():
            by_path[path] = self._listed(list(diagnostics.values()))
        return by_path

    def _listed(self, found: list[Diagnostic]) -> list[types.Diagnostic]:
        text = self._documents.text(found[0].source)
        found.sort(key=lambda one: one.severity != "error")
        shown = sorted(found[:MOST_IN_A_FILE], key=lambda one: one.start)
        listed = [diagnostic(one, text) for one in shown]
        if more := len(found) - len(shown):
            message = f"{more:,} more are not shown: `scarc check` lists them all"
            listed.append(_note(message, types.DiagnosticSeverity.Information))
        return listed


def diagnostic(found: Diagnostic, text: Text) -> types.Diagnostic:
    return types.Diagnostic(
        range=text.range((found.start, found.end)),
        message=f"{found.message}\nhelp: {found.help}",
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="scarc",
        tags=[types.DiagnosticTag.Unnecessary] if found.code in _SUPERFLUOUS else None,
    )


def _note(message: str, severity: types.DiagnosticSeverity) -> types.Diagnostic:
    start = types.Position(0, 0)
    return types.Diagnostic(types.Range(start, start), message, severity, source="scarc")
