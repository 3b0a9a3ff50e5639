import sys
from pathlib import Path

import click

from scarc.cli.options import traces_argument
from scarc.cli.output import say
from scarc.secrets.scrub import scrub_call
from scarc.traces.flat import flat_form, json_line
from scarc.traces.read import ReadReport, read_traces


@click.command()
@traces_argument
@click.option("--scrub", is_flag=True, help="Replace passwords, tokens and keys with REDACTED.")
def command(traces: tuple[Path, ...], scrub: bool) -> None:
    """Print the calls in traces, one JSON object a line.

    TRACES is files (plain or gzip), folders or -. The format of each is recognised.
    """
    report = ReadReport()
    calls = read_traces(traces, report)
    output = sys.stdout.buffer
    output.writelines(json_line(flat_form(c)) for c in (map(scrub_call, calls) if scrub else calls))
    output.flush()
    say("\n".join(report.lines()))
