"""What `compile` and `never` share: options, the progress bar and the report."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from scarc.cli.options import PATH
from scarc.cli.output import say, show, show_json
from scarc.learner.report import Learned
from scarc.learner.workers import Progress
from scarc.project.compile import DEFAULT_FILE
from scarc.terminal import counted
from scarc.traces.read import ReadReport

output_option = click.option(
    "-o",
    "--output",
    "file",
    type=PATH,
    default=DEFAULT_FILE,
    show_default=True,
    callback=lambda context, option, path: None if str(path) == "-" else path,
    help="The file that the rules are added to; `-` prints them and writes nothing.",
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["block", "ask", "warn", "shadow"]),
    default="block",
    help="The strongest mode that a new rule may get. `warn` and `shadow` block nothing.",
)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def show_learned(learned: Learned, read: ReadReport, file: Path | None, *, as_json: bool) -> None:
    """The report is the result, unless the rules are."""
    for line in read.lines() if read.files else ():
        say(line)
    if as_json:
        where = str(file) if file else None
        show_json({**learned.as_json(), "formats": dict(read.formats), "file": where})
    else:
        write = show if file else say
        for headline, *details in learned.entries():
            write(headline, bold=True, fg="green" if headline.startswith("Rule") else None)
            write("\n".join(details) + "\n")
        if file is None:
            click.echo(learned.text.encode(), nl=False)
    rules = counted(len(learned.rules), "rule")
    if not learned.rules:
        say("No new rule.")
    elif file:
        say(f"Added {rules} to {file}. To enforce what you have reviewed, run `scarc sign`.")
    else:
        say(f"Learned {rules}.")
