from pathlib import Path

import click

from scarc.cli.columns import show_columns
from scarc.cli.options import PATH, json_option, trust_option
from scarc.cli.output import say, show, show_json
from scarc.cli.records import traces_or_record
from scarc.errors import ScarcError
from scarc.reports.stats import Stats, stats
from scarc.rules.model import Rule
from scarc.terminal import counted
from scarc.traces.read import ReadReport, read_traces

_DEFAULT_RULES = (Path("scars.bundle"), Path("scars"))


@click.command()
@traces_or_record
@click.option(
    "--rules",
    "--bundle",
    "rules",
    multiple=True,
    type=PATH,
    help="The rules in force, or their bundle. Default: scars.bundle, or else scars/.",
)
@trust_option
@json_option
def command(
    traces: tuple[Path, ...], rules: tuple[Path, ...], trust: Path | None, as_json: bool
) -> None:
    """Show which rules fired, how often and when last, and which never did.

    TRACES is a gate's records: files (plain, gzip or zstd), folders or -. By default it is this
    project's record.
    """
    report = ReadReport()
    result = stats(read_traces(traces, report), _rules_in_force(rules, trust))
    say("\n".join(report.lines()))
    if report.calls and not result.by_rule and "flat" not in report.formats:
        say("Only a gate's own records name rules; for other traces, use `scarc replay`.")
    if as_json:
        show_json(result.as_json())
    else:
        _show(result)


def _rules_in_force(named: tuple[Path, ...], trust: Path | None) -> list[Rule]:
    """Records are often read far from the gate, so a default that fails is not the end."""
    from scarc.library.sources import rules_in

    if named:
        return rules_in(named, trust)
    for path in filter(Path.exists, _DEFAULT_RULES):
        try:
            return rules_in([path], trust)
        except ScarcError as error:
            say(f"Not using {path}: {str(error).splitlines()[0]}")
    say("To list the rules that never fired, name them with --rules.")
    return []


def _show(result: Stats) -> None:
    fired = result.fired()
    totals = f"{counted(result.calls, 'call')}, {result.blocked:,} blocked"
    show(f"{totals}; {counted(len(fired), 'rule')} fired.", bold=True)
    if fired:
        show()
        show_columns(
            ("rule", "mode", "fired", "blocked", "failed", "succeeded", "last (UTC)"),
            [
                (
                    name,
                    result.modes.get(name, "gone" if result.modes else "-"),
                    firings.count,
                    firings.statuses["blocked"],
                    firings.failed,
                    firings.statuses["ok"],
                    f"{firings.last:%Y-%m-%d %H:%M:%S}" if firings.last else "-",
                )
                for name, firings in fired
            ],
        )
    if never := result.never_fired():
        show(f"\nNever fired ({len(never):,}):")
        show("\n".join(f"  {name}" for name in never))
