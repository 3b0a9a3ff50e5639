from pathlib import Path

import click

from scarc.cli.options import PATH, not_a_dash, trust_option
from scarc.cli.output import show
from scarc.trust.keyring import ROLES, Role
from scarc.trust.keys import keygen
from scarc.trust.locations import trust_path


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    callback=not_a_dash,
    help="The key. Default: in the user's config folder.",
)
@click.option("--role", type=click.Choice(ROLES), default="admin", show_default=True)
@trust_option
def command(output: Path | None, role: Role, trust: Path | None) -> None:
    """Make an Ed25519 key and its .pub, and add it to the trust file. Never overwrites.

    An operator adds rules, and is the key for automation. An admin is a person, and may also
    revoke L2 and L3 rules. Keep an admin's key where no agent can read it.
    """
    key = keygen(output, role, trust)
    show(f"Made the key {key}, and trusted it as an {role} in {trust_path(trust)}.")
