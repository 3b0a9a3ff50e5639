"""Arguments and options that several commands take."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, allow_dash=True)

rules_argument = click.argument("rules", nargs=-1, type=PATH)
traces_argument = click.argument("traces", nargs=-1, type=PATH, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
trust_option = click.option(
    "--trust", type=PATH, help="The trust file. Default: $SCARC_TRUST, or the user's own."
)
bundle_option = click.option(
    "--bundle", type=PATH, default="scars.bundle", show_default=True, help="The signed rules."
)
