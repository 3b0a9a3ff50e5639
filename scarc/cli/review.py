from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import click

from scarc.cli.output import say, show, show_json
from scarc.cli.signing import at_terminal, confirm, key_option, report, signer_from
from scarc.errors import InputError, ScarcError, TrustError
from scarc.integrations.hooks.installed import options_here
from scarc.integrations.hooks.learning import known_rules, learn_now, project_bundle, signing_fault
from scarc.learner.report import one_line
from scarc.lessons.review import Waiting, accept, dismiss, source_rules, waiting
from scarc.lessons.store import Store
from scarc.project.compile import DEFAULT_FILE
from scarc.reports.replay import call_line
from scarc.rules.model import Mode, Rule
from scarc.signing.sign import sign
from scarc.signing.verify import verify
from scarc.terminal import counted
from scarc.trust.keyring import read_keyring

_KEYS = {"b": "block", "a": "ask", "w": "warn", "l": "later", "n": "never", "q": "quit"}
_MODES: dict[str, Mode] = {"block": "block", "ask": "ask", "warn": "warn"}


@click.command()
@click.argument("names", metavar="[RULE]...", nargs=-1)
@click.option(
    "--as", "choice", type=click.Choice([*_MODES, "never"]), help="Decide each RULE, unasked."
)
@click.option("--json", "as_json", is_flag=True, help="List what is waiting, and decide nothing.")
@key_option
def command(names: tuple[str, ...], choice: str | None, as_json: bool, key: Path | None) -> None:
    """Go through the lessons that are waiting, and sign those that you accept.

    Each is shown with its evidence, and takes one key. Accepted rules go to scars/learned.scar.
    Without a terminal, they are only shown.
    """
    if choice and (as_json or not names):
        raise click.UsageError("--as needs the names of rules, and does not go with --json")
    options = options_here()
    if not as_json:
        say("Learning from any new failures…")
    try:
        known = learn_now(options)
    except ScarcError as error:  # what was learned or proposed before can still be reviewed
        say(f"warning: nothing new was learned: {error}")
        known = known_rules(options)
    store = Store(options.state.folder)
    items = _named(waiting(store, options.record_files(), known), names)
    if as_json:
        show_json([item.as_json() for item in items])
        return
    if not items:
        show("Nothing is waiting for review.")
        return
    if (choice in _MODES or at_terminal()) and (fault := signing_fault(options)):
        raise TrustError(f"rules cannot be reviewed on this checkout: {fault}")
    bundle, trust = Path(project_bundle(options)), Path(options.trust).absolute()
    key = key and key.absolute()
    with chdir(bundle.parent):
        if accepted := _go_through(items, choice, store):
            show(f"Wrote {counted(len(accepted), 'rule')} to {bundle.parent / DEFAULT_FILE}.")
            try:
                _sign(accepted, bundle, key, trust)
            except (ScarcError, click.Abort):
                say(f"Nothing was signed. To enforce the rules, run `scarc sign` in {Path.cwd()}.")
                raise
    if not (choice or at_terminal()):
        say("To decide, run this at a terminal, or give RULE and --as.")


def _named(items: list[Waiting], names: Sequence[str]) -> list[Waiting]:
    if unknown := set(names) - {item.lesson.name for item in items}:
        raise InputError(f"{min(unknown)} is not waiting; `scarc review` shows what is")
    return [item for item in items if not names or item.lesson.name in names]


def _go_through(items: Sequence[Waiting], given: str | None, store: Store) -> list[Rule]:
    accepted = []
    for number, item in enumerate(items, 1):
        show(f"\n{number} of {len(items)}  {item.summary}", bold=True)
        _show_evidence(item)
        choice = given or (_ask() if at_terminal() else "later")
        if choice == "quit":
            break
        if choice == "never":
            dismiss(store, item.lesson)
        elif choice in _MODES:
            group = accept(store, item.lesson, _MODES[choice])
            if group.rule:
                accepted.append(group.rule)
            else:
                say(f"It was left waiting: {group.why_not}.")
    return accepted


def _show_evidence(item: Waiting) -> None:
    lesson, counts = item.lesson, item.blocked.counts
    show("".join(f"\n    {line}" for line in lesson.source.splitlines()) + "\n")
    successes = counted(counts["success"], "success", "successes")
    show(
        f"It would have blocked {counted(counts['failure'], 'failure')} and {successes} on record."
    )
    for kind, matches in item.blocked.examples.items():
        calls = (match.call for match in matches)
        for line, error in {call_line(one, item.rule): one.error for one in calls}.items():
            show(f"  {kind:7} {line}")
            if error:
                show(f"          {one_line(error, 140)}", dim=True)
    if lesson.kind == "learned":
        checked = counted(lesson.successes, "success", "successes")
        sure = f"{min(lesson.confidence, 0.99):.0%} sure, checked against {checked}"
        show(f"Suggested: {item.rule.mode} ({sure}).")


def _ask() -> str:
    """Ctrl-C is "quit", so that what has been accepted is still signed."""
    click.echo("[b]lock  [a]sk  [w]arn  [l]ater  [n]ever again  [q]uit: ", nl=False, err=True)
    choice = None
    while choice is None:
        try:
            choice = _KEYS.get(click.getchar().lower() or "q")
        except (KeyboardInterrupt, EOFError):
            choice = "quit"
    say(choice)
    return choice


def _sign(accepted: Sequence[Rule], bundle: Path, key: Path | None, trust: Path) -> None:
    """Signing takes the whole source, and what else is new in it has not been reviewed."""
    if bundle.exists():
        new = verify(bundle, read_keyring(trust)).quarantined
    else:
        new = [rule.name for rule in source_rules()]
    if others := sorted(set(new) - {rule.name for rule in accepted}):
        unsigned = f"scars/ has other rules that are not signed: {', '.join(others)}"
        if not (at_terminal() and confirm(f"{unsigned}. Sign them too?")):
            raise TrustError(unsigned)
    report(sign((), signer_from(key), bundle, trust=trust), bundle, trust)
