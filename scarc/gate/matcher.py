"""Finds the rules that block a call."""

from collections.abc import Iterable, Mapping

from scarc.gate.verdict import ALLOWED, Verdict
from scarc.rules.arguments import read_arguments
from scarc.rules.evaluator import applies, condition_for
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule
from scarc.rules.reading import Reading
from scarc.rules.values import Json, Undecided


class Matcher:
    """Immutable as far as callers can tell, and safe across threads."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(rule for rule in rules if rule.mode != "off")

    def check(self, tool: str, args: Json, context: Mapping[str, Json] | None = None) -> Verdict:
        try:
            reading = Reading(tool, read_arguments(args), context)
            applicable = [rule for rule in self.rules if applies(rule, tool)]
            outcomes = [
                (rule, condition_for(rule.condition).outcome(reading)) for rule in applicable
            ]
        except LimitExceeded as limit:
            return Verdict(True, reason=str(limit), message=f"Blocked by scarc: {limit}.")
        found = [(rule, outcome) for rule, outcome in outcomes if outcome is not False]
        shadowed = tuple(rule.name for rule, _ in found if rule.mode == "shadow")
        enforced = [pair for pair in found if pair[0].enforced]
        if not enforced:
            return Verdict(shadowed=shadowed) if shadowed else ALLOWED
        rule, outcome = min(enforced, key=lambda pair: pair[0].mode == "ask")
        parts = [f"Blocked by the rule {rule.name}.", rule.reason]
        parts += (
            [f"It could not be ruled out: {outcome.why}."] if isinstance(outcome, Undecided) else []
        )
        parts += [f"Instead: {rule.instead}"] if rule.instead else []
        message = " ".join(filter(None, parts))
        return Verdict(True, rule.mode == "ask", rule.name, rule.reason, message, shadowed)
