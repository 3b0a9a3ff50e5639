from pathlib import Path

import click

from scarc.checker.library import load_library
from scarc.cli.options import json_option, rules_argument
from scarc.cli.output import say, show, show_json
from scarc.library.check import all_diagnostics
from scarc.terminal import counted


@click.command()
@rules_argument
@json_option
def command(rules: tuple[Path, ...], as_json: bool) -> None:
    """Find mistakes, failing examples, and dead or redundant rules.

    RULES is .scar files or folders, by default scars/. Exits 1 on an error; warnings leave 0.
    """
    library = load_library(rules)
    diagnostics = all_diagnostics(library)
    errors = len(library.errors)
    if as_json:
        show_json([found.as_json() for found in diagnostics])
    else:
        for found in diagnostics:
            headline, _, rest = found.render().partition("\n")
            show(headline, fg="red" if found.severity == "error" else "yellow", bold=True)
            show(rest + "\n")
        findings = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
        say(f"Checked {counted(len(library.declared), 'rule')}: {findings}.")
    raise SystemExit(1 if errors else 0)
