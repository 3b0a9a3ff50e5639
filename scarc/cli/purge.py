import sys
from functools import partial
from pathlib import Path

import click

from scarc.cli.options import bundle_option, source_option, trust_option
from scarc.cli.revoking import why_option
from scarc.cli.signing import at_terminal, confirm, key_option, report, signer_from
from scarc.integrations.hooks.purge import purge_state
from scarc.signing.purge import purge
from scarc.signing.revoke import Authority
from scarc.trust.keyring import read_keyring


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@why_option
@key_option
@bundle_option
@source_option
@trust_option
def command(
    texts: tuple[str, ...],
    why: str,
    key: Path | None,
    bundle: Path,
    rules: tuple[Path, ...],
    trust: Path | None,
) -> None:
    """Remove leaked TEXT from the bundle, its history, its source and this user's copies.

    With -, each line of standard input is a TEXT, which keeps it out of the shell's history.
    What is blocked stays the same. Needs an admin's key, named with --key or confirmed at a
    terminal.
    """
    given = [line for line in sys.stdin.read().splitlines() if line] if texts == ("-",) else texts

    def agrees(_: object) -> bool:
        return key is not None or confirm("Rewrite the bundle's history, as an admin?")

    consent = agrees if key is not None or at_terminal() else None
    authority = Authority(bundle, signer_from(key), read_keyring(trust), why, consent, rules)
    report(purge(given, authority, partial(purge_state, bundle)), bundle, trust)
