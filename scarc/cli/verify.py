from pathlib import Path

import click

from scarc.cli.options import PATH, json_option, source_option, trust_option
from scarc.cli.output import say, show, show_json
from scarc.errors import TrustError
from scarc.signing.inspect import signer_text, summary
from scarc.signing.verify import verify
from scarc.terminal import counted
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import DEFAULT_BUNDLE


@click.command()
@click.argument("bundle", type=PATH, default=DEFAULT_BUNDLE)
@click.option("--baseline", type=PATH, help="An earlier bundle, whose L2 and L3 rules must stay.")
@source_option
@trust_option
@json_option
def command(
    bundle: Path, baseline: Path | None, rules: tuple[Path, ...], trust: Path | None, as_json: bool
) -> None:
    """Check that a bundle is sound and trusted, and list the source's rules that it lacks.

    BUNDLE is scars.bundle by default. Exits 1 if a gate would reject it.
    """
    try:
        keyring = read_keyring(trust)
        verified, quarantined, warnings = verify(bundle, keyring, rules, baseline)
    except TrustError as error:
        if as_json:
            show_json({"sound": False, "error": str(error)})
        raise
    facts = summary(verified, keyring)
    if as_json:
        counts = {"rules": len(verified.entries), "revocations": len(verified.revocations)}
        findings = {"quarantined": quarantined, "warnings": warnings}
        show_json({"sound": True} | facts | counts | findings)
        return
    show(
        f"{bundle} is sound: generation {verified.generation}, "
        f"{counted(len(verified.entries), 'rule')}, signed by {signer_text(facts['signer'])}."
    )
    if quarantined:
        show("Quarantined, and not enforced as written until `scarc sign`:", fg="yellow")
        show("\n".join(f"  {name}" for name in quarantined))
    for warning in warnings:
        say(f"warning: {warning}", fg="yellow")
