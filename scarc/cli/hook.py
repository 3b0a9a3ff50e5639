from pathlib import Path

import click

from scarc.cli.options import PATH, bundle_option, context_option, record_file, trust_option
from scarc.cli.output import note_project_above, say
from scarc.cli.records import RECORD_LIMIT
from scarc.integrations.hooks import settings, worktrees
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.integrations.hooks.options import DEFAULT_DEADLINE, RECORD_ON
from scarc.integrations.hooks.state import ProjectState

host_argument = click.argument("name", metavar="HOST", type=click.Choice(list(HOSTS)))
record_option = click.option(
    "--record",
    type=PATH,
    metavar="on|off|FILE",
    callback=record_file,
    help="Where calls are recorded. Default: on, in your state folder.",
)
global_option = click.option(
    "--global", "is_global", is_flag=True, help="The user's own hook, for every project."
)
history_option = click.option(
    "--history",
    default="",
    metavar="FILE|URL",
    help="Keep runs in this file, or in Redis. Default: a file in your state folder.",
)
deadline_option = click.option(
    "--deadline",
    type=click.FloatRange(0.1, 3600),
    default=DEFAULT_DEADLINE,
    show_default=True,
    metavar="SECONDS",
    help="Block the call if there is no answer by then.",
)
settings_option = click.option(
    "--settings", "file", type=PATH, help="The host's settings file. Default: this project's."
)


@click.group()
def command() -> None:
    """Answer a coding agent's hook event, or install the hook."""


@command.command()
@host_argument
@bundle_option
@trust_option
@record_option
@history_option
@context_option
@deadline_option
@settings_option
def install(
    name: str,
    bundle: Path,
    trust: Path | None,
    record: Path | None,
    history: str,
    context: dict[str, str],
    deadline: float,
    file: Path | None,
) -> None:
    """Add the hook to HOST's settings, in place of an earlier one.

    HOST is claude, codex, copilot, cursor or gemini. All else in the settings is kept.
    """
    host = HOSTS[name]
    note_project_above()
    path = settings.install(
        host,
        bundle,
        trust=trust,
        record=record,
        history=history,
        context=context,
        deadline=deadline,
        settings=file,
    )
    say(f"Installed the hook in {path}. It names this machine's paths, so do not commit it.")
    if not bundle.exists():
        say(f"warning: the hook blocks every call until `scarc sign` writes {bundle}")
    say(recording_note(host, settings.installed_commands(host, path)[path][0]))
    say(host.next_step)


@command.command()
@host_argument
@settings_option
@global_option
def uninstall(name: str, file: Path | None, is_global: bool) -> None:
    """Take the hook out of HOST's settings, and keep all else in them."""
    file = file or (Path(HOSTS[name].user_settings()) if is_global else None)
    files = settings.uninstall(HOSTS[name], file)
    for path in files:
        say(f"Removed the hook from {path}.")
    if not files:
        say(f"There is no hook in {settings.settings_files(HOSTS[name], file)[0]}.")
        note_project_above()


@command.command("worktrees")
def protect_worktrees() -> None:
    """Give each git worktree the main checkout's hooks. Git runs this for a new one."""
    for path in worktrees.protect_all(ProjectState()):
        say(f"scarc: installed the hook in {path}.")


def recording_note(host: Host, command: str) -> str:
    """Whether and where an installed command records, and how to change that."""
    options = settings.options_in(host, command)
    again = f"scarc init {host.name}{' --global' if options.is_global else ''} --record"
    if not options.records:
        return f"Calls are not recorded. To record them: `{again} on`."
    place = options.record
    if place == RECORD_ON:
        record = Path(ProjectState().record)
        place = f"{record.parents[2] if options.is_global else record.parent} ({RECORD_LIMIT})"
    return (
        f"Calls are recorded, with secrets scrubbed, in {place}.\n"
        f"scarc learns from them between sessions. To turn that off: `{again} off`."
    )


def _help_page(host: Host) -> click.Command:
    """`scarc.__main__` answers events before click is loaded. This serves help and completion."""
    page = click.Command(host.name, help=f"Answer one {host.title} event from standard input.")
    for option in (
        bundle_option,
        trust_option,
        record_option,
        history_option,
        context_option,
        deadline_option,
        global_option,
    ):
        option(page)
    return page


for _host in HOSTS.values():
    command.add_command(_help_page(_host))
