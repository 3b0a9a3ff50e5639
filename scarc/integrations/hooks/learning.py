"""Learning between sessions. A hook runs this module as a process that nothing waits for."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack, chdir, suppress
from typing import TYPE_CHECKING

from scarc.errors import ScarcError, TrustError
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import personal_bundle
from scarc.lessons.record import extent
from scarc.lessons.store import Store
from scarc.trust.locations import DEFAULT_BUNDLE

if TYPE_CHECKING:
    from scarc.rules.model import Rule

_LOWEST_PRIORITY = 19


def start_learning(options: Options) -> None:
    """Only if the record has changed since it was last learned from."""
    read = extent(options.record_files()) if options.records else {}
    if read and read != Store(options.state.folder).load().read:
        from subprocess import DEVNULL, Popen

        command = [sys.executable, "-P", "-m", __name__, options.state.root, *options.words]
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def learn_now(options: Options) -> list[Rule]:
    """Learns after any learning that is under way, and gives the `known_rules` that it went by.

    What stops it is kept for `learning_fault`.
    """
    from pathlib import Path

    store = Store(options.state.folder)
    with store.lock("learning"):
        fault = Path(fault_path(store))
        fault.write_text("it was stopped before its end")
        try:
            from scarc.lessons.learning import refresh

            refresh(store, options.record_files(), known := known_rules(options))
        except Exception as error:
            why = str(error) if isinstance(error, ScarcError | OSError) else repr(error)
            fault.write_text(why, errors="replace")
            raise
        fault.unlink()
    return known


def learning_fault(store: Store) -> str:
    """Why the last learning failed, if it did."""
    if os.path.exists(fault_path(store)):
        with (
            suppress(BlockingIOError, FileNotFoundError),
            store.lock("learning", waits=False),
            open(fault_path(store)) as stream,
        ):
            return stream.read()
    return ""


def fault_path(store: Store) -> str:
    return os.path.join(store.folder, "fault")


def project_bundle(options: Options) -> str:
    """Where reviewed rules are signed. One project's lessons never become personal rules."""
    own = os.path.abspath(options.bundles[0])
    return (
        os.path.join(options.state.main_root, DEFAULT_BUNDLE) if own == personal_bundle() else own
    )


def signing_fault(options: Options) -> str:
    """Why hooks would not take the next generation of the project's bundle, as on an old branch."""
    from scarc.trust.fallback import bundle_in_force

    with suppress(TrustError):  # no hook has accepted one, so any may come first
        return bundle_in_force(project_bundle(options), options.trust).notice
    return ""


def known_rules(options: Options) -> list[Rule]:
    """Those in force, and those in the source: a revoked rule is there, switched off."""
    from scarc.integrations.hooks.in_force import rules_in_force
    from scarc.lessons.review import source_rules

    with chdir(os.path.dirname(project_bundle(options))):
        rules = source_rules()
    with suppress(TrustError):  # `scarc doctor` reports a bundle's faults
        rules += rules_in_force(options).rules
    return list(dict.fromkeys(rules))


def _main(root: str, *words: str) -> None:
    """One process learns at a time, over all projects, and at most one of each project waits."""
    os.nice(_LOWEST_PRIORITY)
    from pathlib import Path

    from scarc.files import locked

    options = Options(list(words))
    options.locate(root)
    with suppress(BlockingIOError), ExitStack() as queued:
        queued.enter_context(Store(options.state.folder).lock("queue", waits=False))
        with locked(Path(options.state.folder).parent):
            queued.close()
            learn_now(options)


if __name__ == "__main__":
    _main(*sys.argv[1:])
