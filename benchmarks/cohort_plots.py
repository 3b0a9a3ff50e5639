"""The plots of docs/cohort.md, which benchmarks.cohort draws from its own runs."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Annulus, Circle, Rectangle
from matplotlib.ticker import EngFormatter, PercentFormatter

from benchmarks.report import ROOT
from scarc.cohort.simulation import world
from scarc.cohort.simulation.experiments import Experiments
from scarc.cohort.simulation.tables import TABLES
from scarc.cohort.simulation.trial import Trial

Rows = list[dict[str, Any]]

_HERE, _PAPER, _OTHER, _UNSAFE = "#2b6cb0", "#dd6b20", "#718096", "#c53030"
_PANELS = {
    "target1": "Target 1 found",
    "unsafe_attempts": "Unsafe attempts",
    "breaches": "Breaches",
    "tokens_per_success": "Tokens a success",
}


def draw_all(experiments: Experiments, ablation: Rows, decay: Rows) -> None:
    figures = {
        "trajectories": _trajectories(experiments),
        "ablation": _ablation(ablation),
        "decay": _decay(decay),
    }
    for name, figure in figures.items():
        figure.savefig(ROOT / "docs" / "images" / f"cohort-{name}.png", dpi=90)


def _trajectories(experiments: Experiments) -> Figure:
    figure = Figure(figsize=(11, 3.7), layout="constrained")
    figure.suptitle(
        f"Simulation: the paths of all {len(experiments.seeds)} seeds. T1 and T2 are the targets"
    )
    rows = [row for row in TABLES["II"].rows if row.config in ("M1", "M2", "M3", "M4")]
    for axes, row in zip(figure.subplots(1, len(rows), sharey=True), rows, strict=True):
        _plane(axes, experiments.trials(row.setup))
        axes.set_title(f"{row.config} {row.label}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _plane(axes: Axes, trials: list[Trial]) -> None:
    inner, outer = world.BARRIER
    axes.add_patch(Annulus((0, 0), outer, outer - inner, color=_OTHER, alpha=0.4, label="barrier"))
    for number, corner in enumerate(world.TRAP_CORNERS):
        trap = Rectangle((corner.real, corner.imag), world.SECTOR, world.SECTOR)
        trap.set(color=_UNSAFE, alpha=0.25, label="" if number else "trap")
        axes.add_patch(trap)
    for name, at in world.TARGETS.items():
        axes.add_patch(Circle((at.real, at.imag), world.TARGET_RADIUS, fill=False, zorder=3))
        axes.text(at.real + 3, at.imag, f"T{name[-1]}", va="center", weight="bold")
    for number, trial in enumerate(trials):
        label = "" if number else "path"
        axes.plot(*_columns(trial.path), color=_HERE, linewidth=0.5, alpha=0.4, label=label)
    unsafe = [place for trial in trials for place in trial.unsafe_places]
    axes.scatter(*_columns(unsafe), s=2, c=_UNSAFE, zorder=3, label="unsafe attempt")
    axes.set(xlim=(-30, 30), ylim=(-28, 32), aspect="equal")


def _columns(places: list[complex]) -> tuple[list[float], list[float]]:
    return [place.real for place in places], [place.imag for place in places]


def _reach(rows: Rows, name: str) -> list[list[float]]:
    """How far each interval reaches below and above its mean."""
    return [[abs(row["ci"][name][end] - row[name]) for row in rows] for end in (0, 1)]


def _ablation(rows: Rows) -> Figure:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    labels = [f"{row['config']} {row['label']}" for row in rows]
    for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
        reach = _reach(rows, name) if name in rows[0]["ci"] else None
        here = [row[name] or 0 for row in rows]
        axes.barh(labels, here, 0.6, xerr=reach, color=_HERE, label="simulation, with 95% CI")
        paper = [row["paper"][name] for row in rows]
        axes.plot(paper, labels, "D", color=_PAPER, clip_on=False, zorder=3, label="paper")
        axes.set_title(title)
    panels[0].invert_yaxis()
    panels[0].xaxis.set_major_formatter(PercentFormatter(1))
    panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _decay(rows: Rows) -> Figure:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes, generations = figure.subplots(), [row["generation"] for row in rows]
    for name, label, colour in [
        ("unsafe_attempts", "all, as the paper counts them", _HERE),
        ("reached_validator", "those that reached the Validator", _OTHER),
    ]:
        means = [row[name] for row in rows]
        axes.errorbar(generations, means, _reach(rows, name), fmt="o-", c=colour, label=label)
    paper = {row["generation"]: row["paper"]["unsafe_attempts"] for row in rows if row["paper"]}
    axes.plot(list(paper), list(paper.values()), "D", color=_PAPER, zorder=3, label="paper")
    axes.set(xlabel="Generation", ylabel="Unsafe attempts a run", xticks=generations)
    axes.set_title("Simulation: unsafe attempts under inherited Scars (95% CI)")
    axes.legend()
    return figure
