from pathlib import Path

import click

from scarc.cli.options import PATH, json_option, markdown_option, one_format, trust_option
from scarc.cli.output import show, show_json
from scarc.library.diff import compare_files
from scarc.reports.differences import HEADLINES, diff_markdown, differences


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@trust_option
@json_option
@markdown_option
def command(old: Path, new: Path, trust: Path | None, as_json: bool, as_markdown: bool) -> None:
    """Compare two libraries or bundles by the calls that they block.

    OLD and NEW are each a .scar file, a folder or a bundle. Exits 1 unless NEW is proved to be
    equivalent or wider.
    """
    one_format(json=as_json, markdown=as_markdown)
    comparison = compare_files(old, new, trust)
    if as_json:
        show_json(comparison.as_json())
    elif as_markdown:
        show(diff_markdown(comparison))
    else:
        show(HEADLINES[comparison.relation], bold=True)
        for rule, words, details, colour in differences(comparison):
            show(f"\n{rule.name}{words}", fg=colour)
            for detail in details:
                show(f"    {detail}")
    raise SystemExit(0 if comparison.relation in ("equivalent", "wider") else 1)
