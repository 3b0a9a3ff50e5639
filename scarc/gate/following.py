"""The bundle that a gate follows: a file or a URL, looked at on demand or in the background."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.errors import InputError, ScarcError, TrustError
from scarc.gate.newest import Newest
from scarc.trust.admission import Follower
from scarc.trust.locations import trust_path

if TYPE_CHECKING:
    from scarc.gate.download import Download
    from scarc.gate.gate import Gate
    from scarc.gate.watching import Watcher
    from scarc.trust.bundle import Bundle
    from scarc.trust.locations import FilePath

SECONDS_FOR_A_FILE, SECONDS_FOR_A_URL = 1.0, 30.0


class BundleSource:
    """A gate's bundle. One at a URL is downloaded to a file, and verified as any other."""

    def __init__(self, bundle: FilePath, trust: FilePath | None, *, remember: bool | None) -> None:
        """`remember` is as for `Gate.load`."""
        self._download: Download | None = None
        if isinstance(bundle, str) and bundle.lower().startswith(("https://", "http://")):
            from scarc.gate.download import Download

            self._download = Download(bundle, is_kept=bool(remember))
            bundle = self._download.file
        file, trust = os.path.abspath(bundle), os.path.abspath(trust_path(trust))
        self._follower = Follower(file, trust, remember=bool(remember))
        name = self._download.name if self._download else file
        self._newest = Newest(name, file, trust) if remember is None else None
        self._watcher: Watcher | None = None

    def __getstate__(self) -> dict[str, object]:
        """A copy is not watched, as a thread cannot be copied."""
        return {**vars(self), "_watcher": None}

    def download(self) -> None:
        if self._download:
            self._download.refresh()

    def advance(self, baseline: FilePath | None = None, *, downloads: bool = True) -> Bundle | None:
        """The bundle that is there now, or None if it is the last one. Raises TrustError."""
        if downloads:
            self.download()
        try:
            bundle = self._follower.advance(baseline)
        except TrustError as error:
            if self._download is None:
                raise
            raise TrustError(str(error).replace(self._download.file, self._download.name)) from None
        return self._newest.of(bundle) if bundle and self._newest else bundle

    def watch(
        self, gate: Gate, seconds: float | None, on_fault: Callable[[ScarcError], object] | None
    ) -> None:
        from scarc.gate.watching import Watcher

        if seconds is None:
            seconds = SECONDS_FOR_A_URL if self._download else SECONDS_FOR_A_FILE
        if not 0 < seconds < 1e9:
            raise InputError("a gate watches every so many seconds, above 0")
        if self._watcher:
            self._watcher.stop()
        self._watcher = Watcher(gate, seconds, on_fault)
