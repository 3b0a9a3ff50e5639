from pathlib import Path

import click

from scarc.checker.library import rule_files
from scarc.cli.options import PATH, json_option, rules_argument
from scarc.cli.output import say, show, show_json
from scarc.collector import collect_rarely
from scarc.consolidation.consolidate import Consolidation, RuleReport, consolidate
from scarc.library.names import listed_names
from scarc.terminal import counted

_SAYINGS = {
    "dropped": "dropped: covered by {}",
    "merged": "merged into {}",
    "generalized": "replaced by the wider {}",
    "widened": "widened",
    "kept": "kept",
}


class _Command(click.Command):
    """`--generalize` takes all the paths that follow it, which click's options cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            is_path = word == "-" or not word.startswith("-")
            spread += ["--generalize"] * (is_path and spread[-2:-1] == ["--generalize"])
            spread.append(word)
        return super().parse_args(ctx, spread)


@click.command(cls=_Command)
@rules_argument
@click.option("-o", "--output", type=PATH, help="Write one new file, or - to print it.")
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a rule would change.")
@click.option(
    "--generalize",
    "traces",
    type=PATH,
    multiple=True,
    metavar="TRACES...",
    help="Also replace narrow rules with wider ones that block no success in these traces.",
)
@json_option
def command(
    rules: tuple[Path, ...],
    output: Path | None,
    check: bool,
    traces: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Rewrite rules into fewer that are proved to block the same calls.

    RULES is .scar files or folders, by default scars/. Comments, lets, reasons and examples are
    kept.
    """
    collect_rarely()
    is_printed = output == Path("-")
    evidence = None
    if traces:
        from scarc.traces.read import read_traces

        evidence = read_traces(traces)
    result = consolidate(rules, output, write=not check and not is_printed, evidence=evidence)
    if as_json:
        show_json(result.as_json() | ({"text": result.texts[Path("-")]} if is_printed else {}))
    else:
        if is_printed:
            click.echo(result.texts[Path("-")], nl=False)
        for outcome in result.outcomes:
            if outcome.action != "kept" or outcome.note:
                (say if is_printed else show)(_line(outcome))
        say(_summary(result, is_widened=bool(traces), is_written=not check and not is_printed))
    if output and not check and (repeated := _read_along_with(output, rules)):
        say(f"Delete {', '.join(map(str, repeated))}, or the library has those rules twice.")
    raise SystemExit(1 if check and result.changes_rules else 0)


def _read_along_with(output: Path, rules: tuple[Path, ...]) -> list[Path]:
    """The other files of RULES, if the output is now one of its files."""
    files = {file.resolve(): file for file in rule_files(rules)}
    return list(files.values()) if files.pop(output.resolve(), None) else []


def _line(outcome: RuleReport) -> str:
    saying = _SAYINGS[outcome.action].format(listed_names(outcome.into))
    if outcome.action == "widened" and outcome.into:
        saying = f"widened, and now named {listed_names(outcome.into)}"
    return f"{outcome.rule}: {saying}" + (outcome.note and f", though {outcome.note}")


def _summary(result: Consolidation, *, is_widened: bool, is_written: bool) -> str:
    text = f"Nothing to consolidate in {counted(result.before, 'rule')}."
    if result.changes_rules:
        proved = "all that they did" if is_widened else "the same calls"
        verb = "became" if is_written else "would become"
        text = (
            f"{counted(result.before, 'rule')} {verb} {result.after:,}, proved to block {proved}."
        )
        text += " No wider rule blocks a recorded success." * is_widened
    files = ", ".join(map(str, result.texts))
    return f"{text} Wrote {files}." if is_written and files else text
