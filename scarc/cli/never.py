import shlex
from pathlib import Path

import click

from scarc.cli.learning import mode_option, output_option, show_learned
from scarc.cli.options import PATH, json_option
from scarc.cli.output import say
from scarc.errors import InputError
from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.settings import installed_commands
from scarc.learner.settings import Settings
from scarc.project.never import never
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Mode
from scarc.rules.values import Undecided


@click.command()
@click.argument("call", metavar="COMMAND")
@click.option("--tool", help="COMMAND is then this tool's arguments, as a JSON object.")
@click.option(
    "--traces",
    type=PATH,
    multiple=True,
    help="Successes that must stay allowed. Default: what this project's hooks have recorded.",
)
@click.option("--why", default="", help="The rule's reason. What it names guides the search.")
@click.option("--instead", default="", help="What the agent should do in its place.")
@output_option
@mode_option
@json_option
def command(
    call: str,
    tool: str | None,
    traces: tuple[Path, ...],
    why: str,
    instead: str,
    file: Path | None,
    mode: Mode,
    as_json: bool,
) -> None:
    """Make a rule from one call that should not have run.

    COMMAND is a shell command, in quotes. It is only read, never run. Exits 1 if every rule
    against it would block a recorded success.
    """
    if not call.strip():
        raise InputError("COMMAND is empty")
    records = list(traces) or _hook_records()
    forbidden = call if tool is None else _call_of(tool, call)
    learned, read = never(forbidden, records, file, Settings(mode=mode), why=why, instead=instead)
    if learned.rules and not records:
        say("No successes are on record, so the rule rests on this call alone; see --traces.")
    show_learned(learned, read, file, as_json=as_json)
    raise SystemExit(0 if all(group.rule or group.matched_by for group in learned.groups) else 1)


def _hook_records() -> list[Path]:
    """The files that this project's hooks record to."""
    files = []
    for host in HOSTS.values():
        try:
            installed = installed_commands(host)
        except InputError:  # settings that scarc cannot read hold no hook of its own
            continue
        for words in (shlex.split(one) for commands in installed.values() for one in commands):
            if "--record" in words[:-1]:
                record = words[words.index("--record") + 1]
                files += [Path(f"{record}.1"), Path(record)]
    return [file for file in dict.fromkeys(files) if file.is_file() and file.stat().st_size]


def _call_of(tool: str, text: str) -> Call:
    try:
        args = read_arguments(text)
    except LimitExceeded as limit:
        raise InputError(str(limit)) from None
    if isinstance(args, Undecided) or not tool:
        raise InputError(args.why if isinstance(args, Undecided) else "--tool is empty")
    return Call(tool, args)
