from pathlib import Path

import click

from scarc.cli.columns import show_columns
from scarc.cli.options import (
    PATH,
    context_option,
    json_option,
    markdown_option,
    one_format,
    trust_option,
)
from scarc.cli.output import say, show, show_json
from scarc.cli.records import traces_or_record
from scarc.errors import InputError
from scarc.files import refuse_to_overwrite, write_atomically
from scarc.library.sources import rules_in
from scarc.reports.replay import Replay, replay
from scarc.reports.replay_markdown import replay_markdown
from scarc.terminal import counted
from scarc.traces.read import ReadReport, read_traces


@click.command()
@traces_or_record
@click.option("--rules", multiple=True, type=PATH, help="Rules or a bundle. Default: scars/.")
@context_option
@click.option("--html", type=PATH, metavar="FILE", help="Also write the report as one page.")
@click.option(
    "--max-successes-blocked",
    "most_blocked",
    type=click.IntRange(0),
    metavar="N",
    help="Exit 1 if enforced rules block more than N calls that worked.",
)
@trust_option
@json_option
@markdown_option
def command(
    traces: tuple[Path, ...],
    rules: tuple[Path, ...],
    context: dict[str, str],
    html: Path | None,
    most_blocked: int | None,
    trust: Path | None,
    as_json: bool,
    as_markdown: bool,
) -> None:
    """Show what rules would have done to recorded calls: failures prevented, successes blocked.

    TRACES is files (plain, gzip or zstd), folders or -; by default, this project's record.
    No call is run.
    """
    one_format(json=as_json, markdown=as_markdown)
    report = ReadReport()
    calls, library = read_traces(traces, report), rules_in(rules, trust)
    if html:
        from scarc.reports.replay_page import EXAMPLES, replay_page
        from scarc.reports.written import as_written

        _refuse_to_overwrite(html)
        result = replay(calls, library, context, examples=EXAMPLES, timeline=True)
        written = as_written((rule for rule, _ in result.fired()), rules)
        write_atomically(html, replay_page(result, report.lines(), written))
    else:
        result = replay(calls, library, context)
    say("\n".join(report.lines()))
    objection = "" if most_blocked is None else result.objection(most_blocked)
    if as_json:
        show_json(result.as_json())
    elif as_markdown:
        show(replay_markdown(result, objection))
    else:
        _show_totals(result)
        _show_rules(result)
    if html:
        say(f"Wrote {html}.")
    if objection:
        say(objection, fg="red")
        raise SystemExit(1)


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
            [(rule.name, rule.mode, *tally.columns()[:3]) for rule, tally in fired],
        )
    if idle := result.idle():
        show(f"\n{counted(len(idle), 'rule')} matched no call.")
    for rule, tally in fired:
        verb, lines = tally.good_work(rule)
        if lines:
            show("\n  ".join([f"\n{rule.name} {verb} calls that worked:", *lines]))
        if tally.undecided:
            show(f"\n{rule.name}: {tally.doubt()}")
