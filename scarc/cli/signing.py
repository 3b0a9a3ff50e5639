"""What the commands that sign have in common."""

import os
import sys
from pathlib import Path

import click

from scarc.cli.options import PATH
from scarc.cli.output import say, show
from scarc.integrations.hooks.reach import caveats
from scarc.signing.sign import Signed
from scarc.signing.verify import memory_warnings
from scarc.terminal import counted, printable
from scarc.trust.envelope import Signer
from scarc.trust.keyring import read_keyring
from scarc.trust.keys import load_signer

key_option = click.option(
    "--key", type=PATH, help="The private key. Default: $SCARC_KEY, or the user's own."
)


def at_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


def confirm(question: str) -> bool:
    return click.confirm(printable(question), default=False, err=True)


def signer_from(key: Path | None) -> Signer:
    return load_signer(key, _ask_passphrase if at_terminal() else None)


def _ask_passphrase(name: str) -> str:
    return str(click.prompt(printable(f"Passphrase for {name}"), hide_input=True, err=True))


def report(signed: Signed, path: Path, trust: Path | None) -> None:
    bundle = signed.bundle
    for note in signed.notes:
        say(note)
    for warning in memory_warnings(path, bundle, read_keyring(trust)):
        say(f"warning: {warning}", fg="yellow")
    for notice in caveats(os.fspath(path), bundle):
        say(f"note: {notice}", fg="yellow")
    if not signed.is_new:
        show(f"No rule has changed: {path} stays at generation {bundle.generation}.")
        return
    added = sum(entry.since == bundle.generation for entry in bundle.entries.values())
    rules = counted(len(bundle.entries), "rule")
    show(f"Signed {path}: generation {bundle.generation}, {rules} ({added:,} new).")
