"""What a hook says when a session starts: a note for the model, and a line for the user."""

import shlex
from contextlib import suppress

from scarc.errors import ScarcError
from scarc.integrations.hooks.cache import rules_for
from scarc.integrations.hooks.hosts import Host
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.program import program
from scarc.lessons.note import note
from scarc.lessons.record import standing
from scarc.lessons.store import Lesson, Store
from scarc.terminal import counted


def note_and_notice(host: Host, options: Options) -> tuple[str, str]:
    """A fault costs only its own part. `scarc doctor` reports it."""
    store, notice = Store(options.state.folder), ""
    learned: list[Lesson] = []
    warnings: list[str] = []
    with suppress(ScarcError, OSError):
        lessons = store.load()
        # With no record, nothing could show that a lesson has lapsed.
        learned = standing(lessons, options.record_files()) if options.records else []
        notice = _notice(store, [*lessons.of("proposed"), *learned], lessons.told)
    with suppress(ScarcError):  # the session's first call would fill this entry of the cache
        warnings = rules_for(host.name, host.shell, options).warnings
    return note(learned, warnings, shlex.join(program())), notice


def _notice(store: Store, waiting: list[Lesson], told: list[str]) -> str:
    """Nothing, unless one of them is new to the user."""
    ids = {one.id for one in waiting}
    if ids.issubset(told):
        return ""
    with store.editing() as lessons:
        lessons.told = [one.id for one in lessons.all if one.id in ids or one.id in lessons.told]
    return f"scarc has {counted(len(ids), 'lesson')} waiting: run `scarc review` in a terminal."
