from pathlib import Path

import click

from scarc.cli.learning import mode_option, output_option, progress_bar, show_learned
from scarc.cli.options import PATH, json_option
from scarc.cli.output import say
from scarc.cli.records import traces_or_record
from scarc.collector import collect_rarely
from scarc.learner.settings import DEFAULT, Settings, Weights
from scarc.project.compile import compile_traces
from scarc.rules.model import Mode
from scarc.traces.read import ReadReport, read_traces


@click.command(context_settings={"show_default": True})
@traces_or_record
@output_option
@click.option("--bad", type=PATH, multiple=True, help="Calls that count as refused.")
@mode_option
@click.option(
    "--threshold",
    default=DEFAULT.threshold,
    help="The number of runs in which a rule's failures must have occurred.",
)
@click.option(
    "--weights",
    type=(float, float, float),
    default=tuple(DEFAULT.weights),
    metavar="W1 W2 W3",
    help="Of false positives, false negatives and length in the search's reward.",
)
@click.option("--budget", default=DEFAULT.budget, help="Conditions that one search may score.")
@click.option("--seed", default=DEFAULT.seed, help="The same seed and input give the same rules.")
@click.option(
    "--jobs", type=click.IntRange(1), help="Local processes. Default: several for large logs."
)
@click.option("--scheduler", metavar="ADDRESS", help="Read and learn on a Dask cluster.")
@json_option
def command(
    traces: tuple[Path, ...],
    file: Path | None,
    bad: tuple[Path, ...],
    mode: Mode,
    threshold: float,
    weights: tuple[float, float, float],
    budget: int,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Learn rules from the failures in traces.

    TRACES is files (plain or compressed), folders or `-`; by default, this project's record.
    Failures that the rules beside the output file already match teach nothing, and no new rule
    blocks a recorded success.
    """
    collect_rarely()
    settings = Settings(seed, Weights(*weights), threshold, budget, mode).checked()
    of_bad = ReadReport()
    marked_bad = list(read_traces(bad, of_bad)) if bad else []
    for warning in of_bad.warnings():
        say(warning)
    with progress_bar() as progress:
        learned, read = compile_traces(
            traces,
            file,
            settings,
            bad=marked_bad,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show_learned(learned, read, file, as_json=as_json)
