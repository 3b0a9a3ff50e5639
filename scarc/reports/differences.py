"""A comparison of two libraries in words, for a terminal or a comment on a pull request."""

from collections.abc import Iterator
from typing import NamedTuple

from scarc.library.diff import Change, Comparison
from scarc.prover.examples import call_text
from scarc.reports.markdown import code, code_block, comment
from scarc.rules.evaluator import evaluate
from scarc.rules.model import Rule
from scarc.rules.values import Undecided
from scarc.rules.wording import describe

HEADLINES = {
    "equivalent": "The new rules block exactly the same calls as the old.",
    "wider": "The new rules are wider: they block all that the old did, and more.",
    "narrower": "The new rules are narrower: they block less than the old, and nothing new.",
    "incomparable": "The new rules block some calls that the old did not, and let others through.",
    "unknown": "It is unknown how the new rules relate to the old.",
}


class Difference(NamedTuple):
    """`words` follow the rule's name, and hold no text of a user's. `details` do."""

    rule: Rule
    words: str
    details: tuple[str, ...] = ()
    colour: str | None = None


def differences(comparison: Comparison) -> Iterator[Difference]:
    """What may no longer be blocked comes first."""
    for change in comparison.newly_allowed:
        yield _shown(
            change, "now only asks about" if change.is_asked else "no longer blocks", "red"
        )
    for rule in comparison.unsettled_old:
        yield Difference(rule, ": could not tell whether all that it blocked is still blocked")
    for change in comparison.newly_blocked:
        yield _shown(
            change, "now asks about" if change.rule.mode == "ask" else "now blocks", "green"
        )
    for rule in comparison.unsettled_new:
        yield Difference(rule, ": could not tell whether it blocks anything new")
    for rule in [*comparison.gone_from_shadow, *comparison.gone_from_warn]:
        yield Difference(rule, f": no longer in {rule.mode} mode")
    for rule in [*comparison.new_in_shadow, *comparison.new_in_warn]:
        yield Difference(rule, f": new in {rule.mode} mode.", (describe(rule),))


def _shown(change: Change, what: str, colour: str) -> Difference:
    rule, call = change.rule, change.call
    outcome = evaluate(rule, call)
    doubt = [f"(undecided: {outcome.why})"] if isinstance(outcome, Undecided) else []
    words = f" ({rule.risk}): {what}, for example,"
    return Difference(rule, words, (call_text(call), *doubt), colour)


def diff_markdown(comparison: Comparison) -> str:
    parts = ["### scarc diff", HEADLINES[comparison.relation]]
    for rule, words, details, _ in differences(comparison):
        parts.append(code(rule.name) + words + (f"\n\n{code_block(details)}" if details else ""))
    return comment(parts)
