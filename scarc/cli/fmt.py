from pathlib import Path

import click

from scarc.cli.options import rules_argument
from scarc.cli.output import show
from scarc.library.format import format_files


@click.command()
@rules_argument
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a file would change.")
def command(rules: tuple[Path, ...], check: bool) -> None:
    """Lay rules out in the one style. Comments are kept."""
    changed = format_files(rules, write=not check)
    for file in changed:
        show(f"{'Would format' if check else 'Formatted'} {file}")
    raise SystemExit(1 if check and changed else 0)
