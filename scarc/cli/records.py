"""The traces of a command that was given none: what this project's hooks have recorded."""

from pathlib import Path

import click

from scarc.cli.options import PATH
from scarc.cli.output import say
from scarc.errors import InputError
from scarc.integrations.hooks.state import RECORD_FILE_BYTES, RECORD_FILES

RECORD_LIMIT = f"past {RECORD_FILES * RECORD_FILE_BYTES >> 20} MiB, the oldest calls are dropped"


def _or_record(
    context: click.Context, argument: click.Parameter, given: tuple[Path, ...]
) -> tuple[Path, ...]:
    if given or context.resilient_parsing:
        return given
    from scarc.integrations.hooks.installed import recorded_files
    from scarc.integrations.hooks.state import ProjectState

    files, default = recorded_files(), Path(ProjectState().record).parent
    if not files:
        raise InputError(
            "no call is on record for this project\n"
            "help: name TRACES, or run `scarc init HOST`, whose hook records calls"
        )
    for place in dict.fromkeys(file.parent for file in files):
        limit = f" ({RECORD_LIMIT})" if place == default else ""
        say(f"Using this project's record in {place}{limit}.")
    return tuple(files)


traces_or_record = click.argument("traces", nargs=-1, type=PATH, callback=_or_record)
