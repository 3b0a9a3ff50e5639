import os
from contextlib import chdir

import click

from scarc.cli.calls import call_argument, call_of, tool_option
from scarc.cli.output import show
from scarc.errors import InputError
from scarc.integrations.hooks.installed import options_here
from scarc.integrations.hooks.learning import project_bundle
from scarc.lessons.learning import propose
from scarc.lessons.store import Store


@click.command()
@call_argument
@tool_option
@click.option("--why", default="", help="The user's reason. What it names guides the search.")
@click.option("--instead", default="", help="What to do in its place.")
def command(text: str, tool: str | None, why: str, instead: str) -> None:
    """Suggest a rule against one call. An agent may run this.

    COMMAND is a shell command, in quotes. It is only read, never run. The rule blocks nothing
    until the user accepts it in `scarc review`. Exits 1 if no rule can be made.
    """
    forbidden = call_of(text, tool)
    options = options_here()
    store, files = Store(options.state.folder), options.record_files()
    try:
        with chdir(os.path.dirname(project_bundle(options))):
            group = propose(store, forbidden, files, why, instead)
    except OSError as error:
        raise InputError(
            f"cannot write in {store.folder}: {error.strerror}\n"
            "help: run this outside the sandbox, or ask the user to run it"
        ) from None
    if not group.rule:
        show(f"Nothing was proposed: {group.why_not}.")
        raise SystemExit(0 if group.matched_by else 1)
    show(group.source)
    show("Proposed. It blocks nothing until the user runs `scarc review` in their own terminal.")
