import os
from collections.abc import Sequence
from pathlib import Path

import click

from scarc.cli.options import PATH, not_a_dash, rules_argument, trust_option
from scarc.cli.output import say
from scarc.cli.signing import at_terminal, confirm, key_option, report, signer_from
from scarc.errors import TrustError
from scarc.signing.inheritance import Departure
from scarc.signing.sign import departure_text, names, sign
from scarc.terminal import counted
from scarc.trust.locations import DEFAULT_BUNDLE


@click.command()
@rules_argument
@key_option
@click.option(
    "-o", "--output", type=PATH, callback=not_a_dash, default=DEFAULT_BUNDLE, show_default=True
)
@click.option("--parent", type=PATH, help="The bundle to follow. Default: the existing output.")
@click.option("--merge", type=PATH, multiple=True, help="Take the union with this bundle.")
@click.option("--revoke", is_flag=True, help="Revoke, unasked, what the source drops. Needs --key.")
@click.option("--why", default="changed in the source", help="The reason for any revocation.")
@click.option("--adopt", type=PATH, help="A former admin's .pub, whose signatures count this once.")
@click.option("--new", is_flag=True, help="In CI, allow a first bundle, which has no parent.")
@trust_option
def command(
    rules: tuple[Path, ...],
    key: Path | None,
    output: Path,
    parent: Path | None,
    merge: tuple[Path, ...],
    revoke: bool,
    why: str,
    adopt: Path | None,
    new: bool,
    trust: Path | None,
) -> None:
    """Check the rules, and write the next generation of the bundle.

    RULES is .scar files or folders, by default scars/. The new generation blocks all that its
    parent did. Where the source would unblock a call, an admin at a terminal is offered a
    revocation; otherwise nothing is written, and the exit code is 1. It is 1 too if an old rule
    had to be kept. A bundle with a git merge conflict is merged.
    """
    if (revoke or adopt) and key is None:
        raise click.UsageError("--revoke and --adopt need an admin's key, named by --key")

    def consent(departures: Sequence[Departure]) -> str | None:
        for departure in departures:
            say(departure_text(departure))
        rules = counted(len(departures), "signed rule")
        return why if revoke or confirm(f"Revoke {rules}, and use the source as it is?") else None

    signed = sign(
        rules,
        signer_from(key),
        output,
        trust=trust,
        parent=parent,
        merge=merge,
        adopt=adopt,
        consent=consent if revoke or at_terminal() else None,
        may_start=new or not _in_ci(),
    )
    report(signed, output, trust)
    if signed.unapplied:
        raise TrustError(
            f"the source's change to {names(signed.unapplied)} is not in force\n"
            "help: undo it, or have an admin confirm `scarc sign` at a terminal, "
            "or run `scarc sign --revoke --why TEXT --key ADMIN_KEY`"
        )


def _in_ci() -> bool:
    """Azure Pipelines and TeamCity do not set CI, and nor does an older Jenkins."""
    variables = "CI", "TF_BUILD", "TEAMCITY_VERSION", "JENKINS_URL"
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in variables)
