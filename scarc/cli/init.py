from contextlib import chdir
from pathlib import Path

import click

from scarc.cli.hook import global_option, record_option, recording_note
from scarc.cli.options import PATH, trust_option
from scarc.cli.output import note_project_above, say, show
from scarc.cli.signing import at_terminal
from scarc.integrations.hooks import settings, worktrees
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.integrations.hooks.learning import start_learning
from scarc.integrations.hooks.old_logs import old_logs, take
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import ProjectState, personal_bundle
from scarc.project.init import Step, initialise
from scarc.terminal import counted
from scarc.trust.locations import DEFAULT_BUNDLE, memory_path


@click.command()
@click.argument("name", metavar="[HOST]", required=False, type=click.Choice(list(HOSTS)))
@global_option
@record_option
@click.option(
    "--old-logs/--no-old-logs",
    "takes_logs",
    default=None,
    help="Learn from HOST's logs of this project. Default: ask at a terminal.",
)
@click.option("--key", type=PATH, help="Sign with this key. Default: the user's own, or a new one.")
@trust_option
def command(
    name: str | None,
    is_global: bool,
    record: Path | None,
    takes_logs: bool | None,
    key: Path | None,
    trust: Path | None,
) -> None:
    """Set up starter rules, a key, a bundle and a host's hook.

    HOST is claude, codex, copilot, cursor or gemini. What exists is kept, so it is safe to run
    again. With --global the rules are your personal ones, to which each project's are added.
    """
    host = HOSTS.get(name or "")
    if record and not host:
        raise click.UsageError("--record needs a HOST, whose hook does the recording")
    if takes_logs and not host:
        raise click.UsageError("--old-logs needs the HOST whose logs they are")
    file = Path(host.user_settings()) if host and is_global else None
    before = settings.installed_commands(host, file) if host else {}  # before anything is written
    folder = Path(personal_bundle()).parent if is_global else Path()
    if is_global:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        key, trust = key and key.absolute(), trust and trust.absolute()
    else:
        note_project_above()
    with chdir(folder):
        steps = [_shown(step._replace(path=folder / step.path)) for step in initialise(key, trust)]
    if host:
        path = settings.renew(host, trust=trust, record=record, is_global=is_global)
        installed = settings.installed_commands(host, file)
        _shown(Step(path, f"the {host.title} hook, with this machine's paths", installed != before))
        if not is_global:
            _fit_into_git(host, path)
        show(f"\n{recording_note(host, installed[path][0])}")
        if takes_logs is not False:
            _offer_old_logs(host, settings.options_in(host, installed[path][0]), bool(takes_logs))
    show()
    if is_global:
        show(f"To change your personal rules: in {folder}, edit scars/ and run `scarc sign`.")
    show(host.next_step if host else f"To protect an agent, run `scarc init {'|'.join(HOSTS)}`.")
    if undo := _undo(host, [step.path for step in steps if step.is_new], folder, is_global):
        show(f"To undo: {undo}.")


def _offer_old_logs(host: Host, options: Options, is_wanted: bool) -> None:
    options.locate(".")
    has_begun = bool(options.record_files())
    logs = old_logs(host, options.state) if options.records else []
    if not logs:
        if is_wanted:
            why = (
                f"{host.title} has none of this project" if options.records else "recording is off"
            )
            show(f"No old logs were taken: {why}.")
        return
    found = f"{host.title} has {counted(len(logs), 'log')} of this project."
    may_ask = at_terminal() and not has_begun  # or every later `init` would ask again
    if not (is_wanted or (may_ask and click.confirm(f"{found} Learn from them?", True, err=True))):
        again = f"scarc init {host.name}{' --global' if options.is_global else ''} --old-logs"
        show(f"{found} To learn from them: `{again}`.")
        return
    taken, faults = take(logs, host, options)
    for fault in faults:
        say(f"warning: {fault}")
    start_learning(options)
    show(f"Took {counted(taken, 'call')} into the record. `scarc review` shows what they teach.")


def _fit_into_git(host: Host, file: Path) -> None:
    state = ProjectState()
    state.pin()
    worktrees.exclude(state, file)
    if not state.git_folder:
        return
    for copy in worktrees.protect_existing(state, host):
        _shown(Step(copy, "the hook, for another checkout", True))
    if worktrees.inherits_hook(state, host):
        return
    if script := worktrees.protect_future(state):
        show(f"New git worktrees get the hook from {script}.")
    else:
        show("To protect new git worktrees, add this line to your post-checkout hook:")
        show(f"  {worktrees.post_checkout_line()}")


def _shown(step: Step) -> Step:
    show(f"{'Wrote' if step.is_new else 'Kept '} {step.path}  ({step.what})")
    return step


def _undo(host: Host | None, written: list[Path], folder: Path, is_global: bool) -> str:
    """The key and the trust file may come to serve other projects, so they are left."""
    scope = " --global" if is_global else ""
    ways = [f"run `scarc hook uninstall {host.name}{scope}`"] if host else []
    if own := [str(path) for path in written if path.suffix in (".scar", ".bundle")]:
        ways.append(
            f"delete {', '.join(own)} and its memory, {memory_path(folder / DEFAULT_BUNDLE)}"
        )
    return ", then ".join(ways)
