from pathlib import Path

import click

from scarc.cli.options import PATH, bundle_option, source_option, trust_option
from scarc.cli.revoking import request_for, why_option
from scarc.cli.signing import key_option, report
from scarc.signing.revoke import revoke
from scarc.signing.sandbox import Sandbox

_DEFAULTS = Sandbox("")


@click.command()
@click.argument("rule")
@why_option
@key_option
@bundle_option
@click.option(
    "--sandbox", metavar="COMMAND", help="Reads a call as JSON; exits 0 if it ran safely."
)
@click.option("--traces", multiple=True, type=PATH, help="Recorded calls, to be tried first.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=_DEFAULTS.timeout,
    show_default=True,
    help="Seconds for each trial.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=_DEFAULTS.jobs,
    show_default=True,
    help="Trials at a time.",
)
@source_option
@trust_option
def command(
    rule: str,
    why: str,
    key: Path | None,
    bundle: Path,
    sandbox: str | None,
    traces: tuple[Path, ...],
    timeout: float,
    jobs: int,
    rules: tuple[Path, ...],
    trust: Path | None,
) -> None:
    """Take RULE, a name or an id, out of the bundle, and switch it off in the source.

    An operator may revoke an L0 or L1 rule after 100 safe trials in --sandbox. An admin may
    revoke any rule, by naming the key with --key or by confirming at a terminal.
    """
    if sandbox is not None and not sandbox.strip():  # an unset variable; the shell would exit 0
        raise click.UsageError("--sandbox needs a command")
    trials = Sandbox(sandbox, traces, timeout, jobs) if sandbox else None
    report(revoke(rule, request_for(bundle, key, trust, why, rules), trials), bundle, trust)
