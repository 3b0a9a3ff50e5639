"""The newest generation that a gate has enforced from one place, kept across restarts.

It is apart from the strict memory of hooks, and only guards against an accident, such as an old
checkout or a stale server. So a new lineage replaces it, and a read-only gate still loads.
"""

import os
from contextlib import suppress

from scarc.errors import ScarcError
from scarc.trust.admission import open_bundle
from scarc.trust.bundle import Bundle
from scarc.trust.decisions import memory_of
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import kept_path, state_folder
from scarc.trust.memory import memory_locked, store
from scarc.trust.stored import digest_of, read_bytes, remembered_digest


class Newest:
    """The copy kept for one bundle. `name` is its path or URL, and `file` has its bytes."""

    def __init__(self, name: str, file: str, trust: str) -> None:
        self._name, self._file, self._trust = name, file, trust
        self._key = os.path.join(os.sep, f"{name}#newest")

    def of(self, offered: Bundle) -> Bundle:
        """The offered bundle, which is then kept, unless a later one of its lineage was."""
        if remembered_digest(self._key) == offered.digest or not os.path.isabs(state_folder()):
            return offered
        with suppress(ScarcError, OSError), memory_locked(self._key):
            kept = self._kept()
            if kept and kept.lineage == offered.lineage and kept.generation > offered.generation:
                self._warn(offered, kept)
                return kept
            if digest_of(data := read_bytes(self._file, "bundle")) == offered.digest:
                store(self._key, memory_of(offered), data)
        return offered

    def _kept(self) -> Bundle | None:
        """None if its key is no longer trusted: removing a key must undo what it signed."""
        with suppress(ScarcError):
            return open_bundle(kept_path(self._key), read_keyring(self._trust))
        return None

    def _warn(self, offered: Bundle, kept: Bundle) -> None:
        import logging

        logging.getLogger("scarc").warning(
            "scarc goes on enforcing generation %s, since %s has gone back to generation %s. "
            "To undo rules, run `scarc rollback`. To take any bundle, pass remember=False.",
            *(kept.generation, self._name, offered.generation),
        )
