"""Arguments and options that several commands take."""

from pathlib import Path

import click

from scarc.files import refuse_to_overwrite

PATH = click.Path(path_type=Path, allow_dash=True)

rules_argument = click.argument("rules", nargs=-1, type=PATH)
traces_argument = click.argument("traces", nargs=-1, type=PATH, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
markdown_option = click.option(
    "--markdown",
    "as_markdown",
    is_flag=True,
    help="Print Markdown, for a comment on a pull request.",
)
trust_option = click.option(
    "--trust", type=PATH, help="The trust file. Default: $SCARC_TRUST, or the user's own."
)
bundle_option = click.option(
    "--bundle", type=PATH, default="scars.bundle", show_default=True, help="The signed rules."
)


def _context(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.removeprefix("$").partition("=") for pair in pairs]
    if not all(key and equals for key, equals, _ in parts):
        raise click.BadParameter("expected KEY=VALUE")
    return {key: value for key, _, value in parts}


context_option = click.option(
    "--context", metavar="KEY=VALUE", multiple=True, callback=_context, help="Supplies $KEY."
)
source_option = click.option(
    "--rules", multiple=True, type=PATH, help="The bundle's source. Default: scars/."
)


def one_format(**flags: bool) -> None:
    if all(flags.values()):
        raise click.UsageError(f"give only one of --{' and --'.join(flags)}")


def not_a_dash(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """For an output that has to be a file."""
    if path == Path("-"):
        raise click.BadParameter("this is written to a file, not to standard output")
    return path


def record_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Lines added to any other file would damage it, and rotation would then remove it."""
    if path:
        refuse_to_overwrite(path, "a record of calls", lambda start: b'"tool"' in start)
    return path
