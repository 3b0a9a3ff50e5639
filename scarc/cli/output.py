"""Results go to standard output and messages to standard error, with no escape code let through."""

import json
from typing import Any

import click

from scarc.terminal import printable


def show(text: str = "", **style: Any) -> None:
    """A result. `style` is as for `click.style`."""
    click.secho(printable(text), **style)


def say(text: str = "", **style: Any) -> None:
    """Progress, or a message."""
    click.secho(printable(text), err=True, **style)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))
