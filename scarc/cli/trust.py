from pathlib import Path

import click

from scarc.cli.options import bundle_option, json_option, trust_option
from scarc.cli.output import show, show_json
from scarc.trust.keyring import ROLES, Role, fingerprint, read_keyring
from scarc.trust.locations import trust_path
from scarc.trust.trust_file import add_key, keys_given, remove_key


@click.group()
def command() -> None:
    """Add, list or remove the keys whose bundles your gates accept."""


@command.command()
@click.argument("key")
@click.option("--role", type=click.Choice(ROLES), help="Default for a new key: operator.")
@click.option("--name", default="", help="Whose key it is. Default: the key's comment.")
@bundle_option
@trust_option
def add(key: str, role: Role | None, name: str, bundle: Path, trust: Path | None) -> None:
    """Trust KEY: a .pub file, its line in quotes, or the fingerprint of a key in the bundle.

    Ask the key's owner for it: `scarc trust list` shows them their fingerprint. An operator may
    add rules. An admin may also revoke L2 and L3 rules.
    """
    path = Path(trust_path(trust))
    for public, given in keys_given(key, bundle).items():
        added = add_key(path, public, role, name or given.comment)
        whose = f" ({added.comment})" if added.comment else ""
        show(f"Trusted {fingerprint(public)}{whose} as an {added.role} in {path}.")


@command.command("list")
@trust_option
@json_option
def list_keys(trust: Path | None, as_json: bool) -> None:
    """Show each trusted key's role, fingerprint and comment."""
    keys = read_keyring(trust).keys
    if as_json:
        show_json([{"key": fingerprint(key), **one._asdict()} for key, one in keys.items()])
        return
    for key, (role, comment) in keys.items():
        show(f"{role:8}  {fingerprint(key)}  {comment}".rstrip())


@command.command()
@click.argument("key")
@trust_option
def remove(key: str, trust: Path | None) -> None:
    """Stop trusting KEY, which is a fingerprint or a comment from `scarc trust list`."""
    path = Path(trust_path(trust))
    show(f"Removed {fingerprint(remove_key(path, key))} from {path}.")
