from pathlib import Path

import click

from scarc.cli.options import PATH, record_file, trust_option
from scarc.cli.output import note_project_above, show
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.project.init import Step, initialise
from scarc.trust.locations import DEFAULT_BUNDLE, memory_path


@click.command()
@click.argument("name", metavar="[HOST]", required=False, type=click.Choice(list(HOSTS)))
@click.option(
    "--record",
    type=PATH,
    callback=record_file,
    help="Have the hook append calls and results to this file.",
)
@click.option("--key", type=PATH, help="Sign with this key. Default: the user's own, or a new one.")
@trust_option
def command(name: str | None, record: Path | None, key: Path | None, trust: Path | None) -> None:
    """Set up starter rules, a key, a bundle and a host's hook.

    HOST is claude, codex, cursor or gemini. What exists is kept, so it is safe to run again.
    """
    host = HOSTS.get(name or "")
    if record and not host:
        raise click.UsageError("--record needs a HOST, whose hook does the recording")
    before = settings.installed_commands(host) if host else {}  # before anything is written
    note_project_above()
    steps = [_shown(step) for step in initialise(key, trust)]
    if host:
        path = settings.renew(host, trust=trust, record=record)
        is_new = settings.installed_commands(host) != before
        _shown(Step(path, f"the {host.title} hook, with this machine's paths", is_new))
    show()
    show(host.next_step if host else f"To protect an agent, run `scarc init {'|'.join(HOSTS)}`.")
    if undo := _undo(host, [step.path for step in steps if step.is_new]):
        show(f"To undo: {undo}.")


def _shown(step: Step) -> Step:
    show(f"{'Wrote' if step.is_new else 'Kept '} {step.path}  ({step.what})")
    return step


def _undo(host: Host | None, written: list[Path]) -> str:
    """The key and the trust file may come to serve other projects, so they are left."""
    ways = [f"run `scarc hook uninstall {host.name}`"] if host else []
    if own := [str(path) for path in written if path.suffix in (".scar", ".bundle")]:
        ways.append(f"delete {', '.join(own)} and its memory, {memory_path(DEFAULT_BUNDLE)}")
    return ", then ".join(ways)
