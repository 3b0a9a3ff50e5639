from pathlib import Path

import click

from scarc.cli.options import bundle_option, source_option, trust_option
from scarc.cli.revoking import request_for, why_option
from scarc.cli.signing import key_option, report
from scarc.signing.revoke import rollback


@click.command()
@click.argument("generation", type=int)
@why_option
@key_option
@bundle_option
@source_option
@trust_option
def command(
    generation: int,
    why: str,
    key: Path | None,
    bundle: Path,
    rules: tuple[Path, ...],
    trust: Path | None,
) -> None:
    """Issue the rules of an earlier GENERATION as the next one. Needs an admin's key.

    Each rule that this drops is revoked, and switched off in the source.
    """
    report(rollback(generation, request_for(bundle, key, trust, why, rules)), bundle, trust)
