from pathlib import Path

import click

from scarc.checker.library import load_library
from scarc.cli.options import json_option, one_format, rules_argument
from scarc.cli.output import say, show, show_json
from scarc.library.check import all_diagnostics
from scarc.reports.sarif import sarif
from scarc.terminal import counted


@click.command()
@rules_argument
@json_option
@click.option("--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0, for a code host.")
def command(rules: tuple[Path, ...], as_json: bool, as_sarif: bool) -> None:
    """Find mistakes, failing examples, and dead or redundant rules.

    RULES is .scar files or folders, by default scars/. Exits 1 on an error; warnings leave 0.
    """
    one_format(json=as_json, sarif=as_sarif)
    library = load_library(rules)
    diagnostics = all_diagnostics(library)
    errors = len(library.errors)
    if as_json:
        show_json([found.as_json() for found in diagnostics])
    elif as_sarif:
        show_json(sarif(diagnostics))
    else:
        for found in diagnostics:
            headline, _, rest = found.render().partition("\n")
            show(headline, fg="red" if found.severity == "error" else "yellow", bold=True)
            show(rest + "\n")
        findings = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
        say(f"Checked {counted(len(library.declared), 'rule')}: {findings}.")
    raise SystemExit(1 if errors else 0)
