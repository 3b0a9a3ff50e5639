from pathlib import Path

import click

from scarc.cli.columns import show_columns
from scarc.cli.options import PATH, context_option, json_option, traces_argument, trust_option
from scarc.cli.output import say, show, show_json
from scarc.errors import InputError
from scarc.files import refuse_to_overwrite, write_atomically
from scarc.library.sources import rules_in
from scarc.reports.replay import Replay, call_line, replay
from scarc.terminal import counted
from scarc.traces.read import ReadReport, read_traces

_WIDTH = 140


@click.command()
@traces_argument
@click.option("--rules", multiple=True, type=PATH, help="Rules or a bundle. Default: scars/.")
@context_option
@click.option("--html", type=PATH, metavar="FILE", help="Also write the report as one page.")
@trust_option
@json_option
def command(
    traces: tuple[Path, ...],
    rules: tuple[Path, ...],
    context: dict[str, str],
    html: Path | None,
    trust: Path | None,
    as_json: bool,
) -> None:
    """Show what rules would have done to recorded calls: failures prevented, successes blocked.

    TRACES is files (plain or gzip), folders or -. No call is run.
    """
    report = ReadReport()
    calls, library = read_traces(traces, report), rules_in(rules, trust)
    if html:
        from scarc.reports.replay_page import EXAMPLES, replay_page

        _refuse_to_overwrite(html)
        result = replay(calls, library, context, examples=EXAMPLES, timeline=True)
        write_atomically(html, replay_page(result, report.lines()))
    else:
        result = replay(calls, library, context)
    say("\n".join(report.lines()))
    if as_json:
        show_json(result.as_json())
    else:
        _show_totals(result)
        _show_rules(result)
    if html:
        say(f"Wrote {html}.")


def _refuse_to_overwrite(page: Path) -> None:
    """`--html *.jsonl`, with the page's name forgotten, would replace the first trace."""
    if str(page) == "-":
        raise InputError("--html needs a file name")
    refuse_to_overwrite(page, "an earlier report", lambda start: b"<title>scarc replay<" in start)


def _show_totals(result: Replay) -> None:
    blocked, totals = result.blocked.counts, result.totals
    show(f"Failures prevented: {blocked['failure']:,} of {totals['failure']:,}", bold=True)
    show(
        f"Successes blocked:  {blocked['success']:,} of {totals['success']:,}",
        bold=True,
        fg="red" if blocked["success"] else None,
    )
    if totals["other"]:
        others = f"{blocked['other']:,} of {totals['other']:,}"
        show(f"Others blocked:     {others} (no result was seen, or a gate stopped them)")
    for note in result.notes():
        show(note)


def _show_rules(result: Replay) -> None:
    fired = result.fired()
    if fired:
        show()
        show_columns(
            ("rule", "mode", "failures", "successes", "others"),
            [
                (rule.name, rule.mode, t.counts["failure"], t.counts["success"], t.counts["other"])
                for rule, t in fired
            ],
        )
    if idle := result.idle():
        show(f"\n{counted(len(idle), 'rule')} matched no call.")
    for rule, tally in fired:
        if successes := tally.examples.get("success"):
            show(f"\n{rule.name} {'blocks' if rule.enforced else 'would block'} calls that worked:")
            for line in dict.fromkeys(call_line(match.call, _WIDTH) for match in successes):
                show(f"  {line}")
        if tally.undecided:
            show(f"\n{rule.name}: {tally.doubt()}")
