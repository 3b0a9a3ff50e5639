from pathlib import Path

import click

from scarc.cli.options import PATH
from scarc.cli.output import say, show
from scarc.project.tools import tool_declarations
from scarc.traces.read import ReadReport


@click.command()
@click.argument("sources", nargs=-1, type=PATH, required=True)
def command(sources: tuple[Path, ...]) -> None:
    """Print Tool declarations, which let the checker and the editor know each tool's arguments.

    SOURCES is traces, or MCP, OpenAI or Anthropic tool lists: files, folders or -.
    """
    report = ReadReport()
    text = tool_declarations(sources, report)
    for line in report.lines() if report.calls else report.warnings():
        say(line)
    if text:
        show(text.removesuffix("\n"))
    else:
        say("Found no tools.")
