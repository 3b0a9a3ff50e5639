import difflib

import click

from scarc.checker.pages import diagnostic_pages
from scarc.cli.output import show
from scarc.errors import InputError


@click.command()
@click.argument("code", required=False)
def command(code: str | None) -> None:
    """Print the page of a diagnostic. With no CODE, list the codes."""
    pages = diagnostic_pages()
    if code is None:
        show("\n".join(sorted(pages)))
    elif code.lower() in pages:
        show(f"# {code.lower()}\n\n{pages[code.lower()]}")
    else:
        close = difflib.get_close_matches(code.lower(), pages, 1)
        advice = f"did you mean `{close[0]}`?" if close else "`scarc explain` lists them"
        raise InputError(f"no diagnostic has the code `{code}`; {advice}")
