"""What `revoke` and `rollback` have in common."""

from collections.abc import Sequence
from pathlib import Path

import click

from scarc.cli.output import say
from scarc.cli.signing import at_terminal, confirm, signer_from
from scarc.signing.revoke import Authority, rule_text
from scarc.terminal import counted
from scarc.trust.entry import Entry
from scarc.trust.keyring import read_keyring

why_option = click.option("--why", required=True, help="The reason, which the bundle keeps.")


def request_for(
    bundle: Path, key: Path | None, trust: Path | None, why: str, rules: Sequence[Path]
) -> Authority:
    """An admin agrees by naming the key, or at a terminal: never by default."""

    def agrees(entries: Sequence[Entry]) -> bool:
        if key is not None:
            return True
        for entry in entries:
            say(rule_text(entry))
        return confirm(
            f"Sign the next generation as an admin, revoking {counted(len(entries), 'rule')}?"
        )

    can_agree = key is not None or at_terminal()
    signer = signer_from(key)
    return Authority(bundle, signer, read_keyring(trust), why, agrees if can_agree else None, rules)
