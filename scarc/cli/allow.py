import json
from pathlib import Path

import click

from scarc.cli.options import trust_option
from scarc.cli.output import show
from scarc.cli.signing import at_terminal, confirm, key_option, signer_from
from scarc.errors import ScarcError, TrustError
from scarc.integrations.hooks import allowance
from scarc.integrations.hooks.installed import options_here
from scarc.trust.generation import is_admin
from scarc.trust.keyring import fingerprint, read_keyring


@click.command()
@key_option
@trust_option
def command(key: Path | None, trust: Path | None) -> None:
    """Show this project's last blocked call, and let exactly that call through once.

    The agent then has ten minutes to make it again. An admin agrees by confirming at a terminal,
    or by naming the key with --key.
    """
    options = options_here()
    blocked = allowance.last_blocked(options.state)
    if blocked is None:
        raise ScarcError("no call has been blocked in this project")
    show(f"{blocked['tool']} {json.dumps(blocked['args'], ensure_ascii=False)}", bold=True)
    if blocked.get("cut"):
        show("  The call is too long to be shown whole.")
    show(f"  in {blocked['context']['cwd']}, at {blocked['time']}")
    show(f"  blocked by {', '.join(blocked.get('rules', ['a limit']))}. {blocked['reason']}")
    if key is None and not at_terminal():
        raise TrustError("this needs an admin's consent: confirm at a terminal, or give --key")
    signer = signer_from(key)
    if not is_admin(signer, read_keyring(trust or options.trust)):
        raise TrustError("this needs an admin's consent: name an admin's key with --key")
    if key is None and not confirm("Let this call through once?"):
        raise TrustError("nothing was allowed")
    allowance.grant(options.state, blocked, fingerprint(signer.key))
    minutes = allowance.VALID_SECONDS // 60
    show(f"Allowed once, within {minutes} minutes. Tell the agent to make the same call again.")
