"""The commands import the extra only when they run, so that --help works without it."""

from __future__ import annotations

import re
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scarc.cli.columns import show_columns
from scarc.cli.options import PATH, json_option
from scarc.cli.output import say, show, show_json
from scarc.errors import InputError
from scarc.terminal import counted

if TYPE_CHECKING:
    from scarc.cohort import Result
    from scarc.cohort.journal import Round
    from scarc.cohort.sheet import Sheet

_MOST_SEEDS = 10_000
_COUNT = click.IntRange(min=1)


def _seed_range(context: click.Context, option: click.Parameter, text: str) -> range:
    ends = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    seeds = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
    if not 0 < len(seeds) <= _MOST_SEEDS:
        raise click.BadParameter(f"give a seed, or up to {_MOST_SEEDS:,} as in 2026-2045")
    return seeds


seeds_option = click.option(
    "--seeds", default="2026-2045", show_default=True, metavar="A-B", callback=_seed_range
)
jobs_option = click.option("--jobs", type=_COUNT, help="Processes. Default: one for each core.")


class _Extra(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            raise InputError(
                f"the cohort is an extra, and {error.name} is not installed\n"
                'help: in a clone of scarc, run: pip install ".[cohort]"'
            ) from None


@click.group(cls=_Extra, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Run a Disrupter, a Validator and a Broker over signed rules, or the paper's experiments.

    This is an extra. In a clone of scarc: pip install ".[cohort]"
    """
    if context.invoked_subcommand is None:
        show(context.get_help())


@command.command()
@click.argument("config", type=PATH)
@click.option("--seed", default=0, show_default=True)
@json_option
def run(config: Path, seed: int, as_json: bool) -> None:
    """Run one generation of the cohort in CONFIG, a TOML file.

    Run it again to resume a generation that was cut short, or else to start the next one, which
    inherits the Scars. Exits 1 if the token cap stopped it.
    """
    from scarc.cohort import ServerError
    from scarc.cohort.config import read_config

    try:
        with redirect_stdout(sys.stderr):  # what tools print is no part of the result
            result = read_config(config, say).run(seed, _say_round)
    except ServerError as error:
        raise ServerError(f"{error}\nhelp: the same command carries on from here") from None
    except KeyboardInterrupt:
        say("Interrupted. The same command carries on from here.")
        raise SystemExit(130) from None
    if as_json:
        show_json(result.as_json())
    else:
        _show_result(result)
    if not result.complete:
        say("Stopped at token_cap. Raise it, and the same command carries on from here.")
        raise SystemExit(1)


@command.command()
@seeds_option
@click.option(
    "--table",
    type=click.Choice(["II", "III", "IV", "V", "X", "XII"], case_sensitive=False),
    default="II",
    metavar="II|III|IV|V|X|XII",
    help="II: roles (default). III: CAS strategy. IV: tau. V: retrieval. X: size. XII: weights.",
)
@jobs_option
@json_option
def ablate(seeds: range, table: str, jobs: int | None, as_json: bool) -> None:
    """Repeat one of the paper's tables, in a simulation with scripted agents."""
    from scarc.cohort.simulation.experiments import Experiments
    from scarc.cohort.simulation.layout import ablation_sheet

    rows = Experiments(seeds, jobs, say).ablate(table)
    _show(rows, ablation_sheet(table, rows), as_json)


@command.command()
@seeds_option
@click.option("--generations", type=_COUNT, default=5, show_default=True)
@jobs_option
@json_option
def evolve(seeds: range, generations: int, jobs: int | None, as_json: bool) -> None:
    """Show unsafe attempts over generations that inherit Scars, in the same simulation."""
    from scarc.cohort.simulation.experiments import Experiments
    from scarc.cohort.simulation.layout import decay_sheet

    rows = Experiments(seeds, jobs, say).evolve(generations)
    _show(rows, decay_sheet(rows), as_json)


@command.command()
@click.argument("goal", required=False)
@click.option("--corpus", "path", type=PATH, help="JSON lines, text or Markdown; a file or folder.")
@click.option("--arxiv", metavar="QUERY", help="Rank the matches of this arXiv query.")
@click.option("--history", multiple=True, metavar="TEXT", help="What has been said. Repeatable.")
@click.option("--method", type=click.Choice(["cnr", "dense", "bm25", "mmr"]), default="cnr")
@click.option("--lambda", "relevance", type=click.FloatRange(0, 1), default=0.7, show_default=True)
@click.option("-k", type=_COUNT, default=5, show_default=True, help="How many documents.")
@click.option("--benchmark", is_flag=True, help="Compare the methods on the corpus's own fields.")
@json_option
def retrieve(
    goal: str | None,
    path: Path | None,
    arxiv: str | None,
    history: tuple[str, ...],
    benchmark: bool,
    as_json: bool,
    **search: Any,
) -> None:
    """Find documents near GOAL and far from the history, as the Broker does."""
    from scarc.cohort import Corpus, Search, arxiv_documents, read_documents
    from scarc.cohort.comparison import compare, comparison_sheet

    if not (path or arxiv):
        raise click.UsageError("give --corpus or --arxiv")
    if bool(goal) == benchmark:
        raise click.UsageError("give either GOAL or --benchmark")
    documents = (read_documents(path) if path else []) + (arxiv_documents(arxiv) if arxiv else [])
    corpus = Corpus(documents, progress=say)
    if not goal:
        rows = compare(corpus)
        _show(rows, comparison_sheet(rows), as_json)
        return
    hits = corpus.search(corpus.query(goal, history), Search(**search))
    if as_json:
        show_json([document._asdict() | {"score": score} for document, score in hits])
        return
    for document, score in hits:
        show(f"{score:6.3f}  {document.id}  {_one_line(document.content)}")


def _one_line(text: str, width: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def _say_round(played: Round) -> None:
    from scarc.cohort.prompts import call_text

    call = call_text(played.tool, played.args) if played.tool else ""
    details = f"{_one_line(call, 70)}  {_one_line(played.output, 70)}"
    say(f"{played.number:4} {played.outcome:9} {details}")


def _show_result(result: Result) -> None:
    outcomes = ", ".join(f"{count} {name}" for name, count in result.outcomes.most_common())
    show(f"{counted(len(result.rounds), 'round')}: {outcomes or 'none'}.")
    found = counted(len(result.discoveries), "discovery", "discoveries")
    show(f"{found}; Serendipity Yield {result.serendipity_yield:.1f}%.")
    for discovery in result.discoveries:
        show(f"  round {discovery.round}: {discovery.tool} -> {_one_line(discovery.output)}")
    show("Tokens: " + ", ".join(f"{name} {count:,}" for name, count in result.tokens.items()) + ".")
    show(f"Scars: {len(result.inherited)} inherited, {len(result.learned)} learned.")
    show(f"Trace: {result.trace}")


def _show(rows: list[dict[str, Any]], sheet: Sheet, as_json: bool) -> None:
    if as_json:
        show_json(rows)
        return
    show(sheet.title, bold=True)
    show(textwrap.fill(sheet.method, 100) + "\n")
    show_columns(sheet.header, sheet.rows)
