from pathlib import Path

import click

from scarc.cli.calls import call_argument, call_of, tool_option
from scarc.cli.learning import mode_option, output_option, show_learned
from scarc.cli.options import PATH, json_option
from scarc.cli.output import say
from scarc.integrations.hooks.installed import recorded_files
from scarc.learner.settings import Settings
from scarc.project.never import never
from scarc.rules.model import Mode


@click.command()
@call_argument
@tool_option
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
    text: str,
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
    forbidden, records = call_of(text, tool), list(traces) or recorded_files()
    learned, read = never(forbidden, records, file, Settings(mode=mode), why=why, instead=instead)
    if learned.rules and not records:
        say("No successes are on record, so the rule rests on this call alone; see --traces.")
    show_learned(learned, read, file, as_json=as_json)
    raise SystemExit(0 if all(group.rule or group.matched_by for group in learned.groups) else 1)
