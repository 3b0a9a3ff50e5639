"""Results go to standard output and messages to standard error, with no escape code let through."""

import json
from pathlib import Path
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


def note_project_above() -> None:
    """Commands work in the current folder, which may be a project's subfolder by mistake."""
    from scarc.trust.locations import DEFAULT_BUNDLE

    here = Path.cwd()
    project = next((one for one in (here, *here.parents) if (one / DEFAULT_BUNDLE).exists()), here)
    if project != here:
        say(f"note: {project} has a bundle; if you meant that project, run this there")
