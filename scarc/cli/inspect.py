from pathlib import Path
from typing import Any

import click

from scarc.cli.options import PATH, json_option, trust_option
from scarc.cli.output import show, show_json
from scarc.signing.inspect import brief, inspect, signer_text
from scarc.trust.admission import open_bundle
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import DEFAULT_BUNDLE

_CHANGES = {"added": "+", "changed": "~", "removed": "-"}


@click.command()
@click.argument("bundle", type=PATH, default=DEFAULT_BUNDLE)
@click.option("--full", is_flag=True, help="Do not shorten long rules.")
@trust_option
@json_option
def command(bundle: Path, full: bool, trust: Path | None, as_json: bool) -> None:
    """Show a bundle's rules, and who added and revoked what, when and why.

    BUNDLE is scars.bundle by default. Revocations carry their own signatures; the rest of the
    history is the word of whoever signed last.
    """
    keyring = read_keyring(trust)
    facts = inspect(open_bundle(bundle, keyring), keyring)
    if as_json:
        show_json(facts)
        return
    show(f"{bundle}: generation {facts['generation']} of the lineage {facts['lineage']}", bold=True)
    show(f"Signed {facts['time']} by {signer_text(facts['signer'])}")
    for lineage in facts["merged"]:
        show(f"Merged with the lineage {lineage}, for which its revocations also count")
    _section("Rules", [_rule(rule, full=full) for rule in facts["rules"]])
    _section("History", [_event(event) for event in facts["history"]])
    _section("Revocations", [_revocation(one) for one in facts["revocations"]])


def _section(title: str, items: list[list[str]]) -> None:
    if items:
        show(f"\n{title}", bold=True)
    for heading, *details in items:
        # A line break in a signer's text must not pass for a line of this report.
        lines = [f"  {heading}", *(f"      {line}" for line in details if line)]
        show("\n".join(line.replace("\n", "\\n") for line in lines))


def _rule(rule: dict[str, Any], *, full: bool) -> list[str]:
    held = f"; not from the source ({rule['held']})" if rule["held"] else ""
    return [
        f"{rule['name']}  {rule['risk']} {rule['mode']}  {rule['id'][:12]}",
        f"{rule['tools']}: {rule['condition']}"
        if full
        else brief(rule["tools"], rule["condition"]),
        rule["reason"],
        f"since generation {rule['since']}, by {signer_text(rule['signer'])}{held}",
    ]


def _event(event: dict[str, Any]) -> list[str]:
    note = f": {event['note']}" if event["note"] else ""
    return [
        f"{event['generation']}  {event['time']}  {event['action']} "
        f"by {signer_text(event['signer'])}{note}",
        *(f"{mark} {name}" for kind, mark in _CHANGES.items() for name in event[kind]),
    ]


def _revocation(revocation: dict[str, Any]) -> list[str]:
    trials = revocation["trials"]
    return [
        f"{revocation['generation']}  {revocation['time']}  "
        f"by {signer_text(revocation['signers'][0])}: {revocation['why']}",
        *(f"also signed by {signer_text(signer)}" for signer in revocation["signers"][1:]),
        "safe trials: {safe}; distinct calls: {distinct}; recorded: {recorded}".format(**trials)
        if trials
        else "",
        *(f"- {rule['name']}  {rule['id'][:12]}" for rule in revocation["rules"]),
    ]
