import sys
from pathlib import Path

import click

from scarc.cli.options import traces_argument
from scarc.cli.output import say
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub
from scarc.traces.flat import flat_form, json_line
from scarc.traces.read import ReadReport, read_traces


@click.command()
@traces_argument
@click.option(
    "--scrub", "scrubbed", is_flag=True, help="Replace passwords, tokens and keys with REDACTED."
)
@click.option("--results", is_flag=True, help="Print each call's result too.")
def command(traces: tuple[Path, ...], scrubbed: bool, results: bool) -> None:
    """Print the calls in traces, one JSON object a line.

    TRACES is files (plain or gzip), folders or -. The format of each is recognised.
    """
    report = ReadReport()
    records = (flat_form(call, results) for call in read_traces(traces, report))
    output = sys.stdout.buffer
    output.writelines(map(json_line, map(_scrubbed, records) if scrubbed else records))
    output.flush()
    say("\n".join(report.lines()))


def _scrubbed(record: dict[str, Json]) -> dict[str, Json]:
    keys = [key for key in ("args", "error", "context", "result") if key in record]
    return record | dict(zip(keys, scrub([record[key] for key in keys]), strict=True))
