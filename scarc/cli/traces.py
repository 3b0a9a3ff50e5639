import sys
from pathlib import Path

import click

from scarc.cli.options import traces_argument
from scarc.cli.output import say
from scarc.traces.flat import flat_form, json_line
from scarc.traces.read import ReadReport, read_traces
from scarc.traces.recorder import without_secrets


@click.command()
@traces_argument
@click.option("--scrub", is_flag=True, help="Replace passwords, tokens and keys with REDACTED.")
@click.option("--results", is_flag=True, help="Print each call's result too.")
def command(traces: tuple[Path, ...], scrub: bool, results: bool) -> None:
    """Print the calls in traces, one JSON object a line.

    TRACES is files (plain, gzip or zstd), folders or -. The format of each is recognised.
    """
    report = ReadReport()
    records = (flat_form(call, results) for call in read_traces(traces, report))
    output = sys.stdout.buffer
    output.writelines(map(json_line, map(without_secrets, records) if scrub else records))
    output.flush()
    say("\n".join(report.lines()))
