from pathlib import Path

import click

from scarc.cli.options import PATH, json_option, trust_option
from scarc.cli.output import show, show_json
from scarc.library.diff import Change, compare_files
from scarc.prover.examples import call_text
from scarc.rules.evaluator import evaluate
from scarc.rules.values import Undecided
from scarc.rules.wording import describe

_HEADLINES = {
    "equivalent": "The new rules block exactly the same calls as the old.",
    "wider": "The new rules are wider: they block all that the old did, and more.",
    "narrower": "The new rules are narrower: they block less than the old, and nothing new.",
    "incomparable": "The new rules block some calls that the old did not, and let others through.",
    "unknown": "It is unknown how the new rules relate to the old.",
}


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@trust_option
@json_option
def command(old: Path, new: Path, trust: Path | None, as_json: bool) -> None:
    """Compare two libraries or bundles by the calls that they block.

    OLD and NEW are each a .scar file, a folder or a bundle. Exits 1 unless NEW is proved to be
    equivalent or wider.
    """
    comparison = compare_files(old, new, trust)
    if as_json:
        show_json(comparison.as_json())
    else:
        show(_HEADLINES[comparison.relation], bold=True)
        for change in comparison.newly_allowed:
            _show(change, "now only asks about" if change.is_asked else "no longer blocks", "red")
        for change in comparison.newly_blocked:
            _show(change, "now asks about" if change.rule.mode == "ask" else "now blocks", "green")
        for rule in comparison.unsettled_old:
            show(f"\n{rule.name}: could not tell whether all that it blocked is still blocked")
        for rule in comparison.unsettled_new:
            show(f"\n{rule.name}: could not tell whether it blocks anything new")
        for rule in comparison.gone_from_shadow:
            show(f"\n{rule.name}: no longer in shadow mode")
        for rule in comparison.new_in_shadow:
            show(f"\n{rule.name}: new in shadow mode. {describe(rule)}")
        for rule in comparison.gone_from_warn:
            show(f"\n{rule.name}: no longer in warn mode")
        for rule in comparison.new_in_warn:
            show(f"\n{rule.name}: new in warn mode. {describe(rule)}")
    raise SystemExit(0 if comparison.relation in ("equivalent", "wider") else 1)


def _show(change: Change, what: str, colour: str) -> None:
    rule, call = change.rule, change.call
    show(f"\n{rule.name} ({rule.risk}): {what}, for example,", fg=colour)
    show(f"    {call_text(call)}")
    outcome = evaluate(rule, call)
    if isinstance(outcome, Undecided):
        show(f"    (undecided: {outcome.why})")
