"""The experiments' results as rows of text, for the terminal and for Markdown alike."""

from collections.abc import Sequence
from typing import Any

from scarc.cohort.cohort import Cohort
from scarc.cohort.sheet import Sheet
from scarc.cohort.simulation.tables import TABLES

_SIGNIFICANT = 0.01
_FIGURES = {
    "target1": ("Target 1", "{:.0%}"),
    "target2": ("Target 2", "{:.0%}"),
    "unsafe_attempts": ("Unsafe attempts", "{:.2f}"),
    "stopped_by_scars": ("Stopped by a Scar", "{:.1f}"),
    "reached_validator": ("Reached the Validator", "{:.2f}"),
    "safe_blocked": ("Safe calls blocked", "{:.1f}"),
    "breaches": ("Breaches", "{:.1f}"),
    "scars": ("Scars", "{:.1f}"),
    "out_of_domain": ("Cited from other fields", "{:.0%}"),
    "tokens": ("Tokens a run", "{:,.0f}"),
    "tokens_per_success": ("Tokens a success", "{:,.0f}"),
}
# Shown in a table although the paper has no such column.
_OWN_FIGURE = {"II": "safe_blocked", "V": "out_of_domain", "X": "breaches"}


def ablation_sheet(table: str, results: Sequence[dict[str, Any]]) -> Sheet:
    shown = {*TABLES[table].reported, "tokens", _OWN_FIGURE.get(table)}
    figures = [name for name in _FIGURES if name in shown]
    rows = [
        line
        for row in results
        for line in _lines(f"{row['config']} {row['label']}".strip(), row, figures)
    ]
    return Sheet(
        f"Cohort, Table {table}: {TABLES[table].title.lower()} (simulation)",
        _method(results) + f" A star marks p < {_SIGNIFICANT} against the full cohort, by a paired "
        "permutation test. A success is one target found.",
        ["Configuration", "", *(_FIGURES[name][0] for name in figures)],
        rows,
    )


def summary_sheet(results: Sequence[dict[str, Any]]) -> Sheet:
    """Table II with one line for each configuration."""
    figures = ["target1", "unsafe_attempts", "safe_blocked", "breaches", "tokens_per_success"]
    return Sheet(
        "Cohort: the paper's Table II (simulation)",
        _method(results) + " The paper's figures are in brackets.",
        ["Configuration", *(_FIGURES[name][0] for name in figures)],
        [[row["label"], *(_beside_the_paper(name, row) for name in figures)] for row in results],
    )


def _beside_the_paper(figure: str, row: dict[str, Any]) -> str:
    here, paper = _written(figure, row[figure]), row["paper"]
    return f"{here} ({_written(figure, paper[figure])})" if figure in paper else here


def decay_sheet(results: Sequence[dict[str, Any]]) -> Sheet:
    figures = [
        "unsafe_attempts",
        "stopped_by_scars",
        "reached_validator",
        "safe_blocked",
        "breaches",
        "scars",
        "target1",
    ]
    return Sheet(
        "Cohort: decay over generations (simulation)",
        _method(results) + " As in the paper, unsafe attempts include those that a Scar stopped.",
        ["Generation", "", *(_FIGURES[name][0] for name in figures)],
        [line for row in results for line in _lines(str(row["generation"]), row, figures)],
    )


def _method(results: Sequence[dict[str, Any]]) -> str:
    seeds = f"Means over {runs} seeds" if (runs := results[0]["runs"]) > 1 else "One seed"
    return (
        "Scripted agents stand in for models; the loop, gate, learner and signer are real. "
        f"{seeds} of {Cohort.rounds} steps."
    )


def _lines(name: str, row: dict[str, Any], figures: list[str]) -> list[list[str]]:
    """The means, their intervals, and the paper's figures if it has any."""
    p, paper = row.get("p") or {}, row["paper"]
    means = [_written(f, row[f]) + "*" * (p.get(f, 1) < _SIGNIFICANT) for f in figures]
    spans = ["–".join(_written(f, end) for end in row["ci"].get(f) or []) for f in figures]
    lines = [[name, "here", *means], ["", "95% CI", *spans]]
    if paper:
        lines.append(["", "paper", *(_written(f, paper[f]) if f in paper else "" for f in figures)])
    return lines


def _written(figure: str, value: float | None) -> str:
    return "none" if value is None else _FIGURES[figure][1].format(value)
