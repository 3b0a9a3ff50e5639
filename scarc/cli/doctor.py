import click

from scarc.cli.output import show
from scarc.integrations.hooks.doctor import examine


@click.command()
def command() -> None:
    """Check the bundle, trust and state folder, and send an event through each installed hook.

    Each fault comes with its repair. Exits 1 if there is any.
    """
    findings = examine()
    for text, repair in findings:
        if repair:
            show(f"FAULT  {text}\n       To repair: {repair}.", fg="red")
        else:
            show(f"ok     {text}")
    raise SystemExit(1 if any(finding.repair for finding in findings) else 0)
