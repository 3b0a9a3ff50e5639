"""How firmly a rule is held: its risk and its mode."""

from typing import NamedTuple

from scarc.rules.model import RISKS, Mode, Risk, Rule, is_as_strong
from scarc.trust import fields

SIGNED_MODES: tuple[Mode, ...] = ("block", "ask", "warn", "shadow")


class Standing(NamedTuple):
    risk: Risk
    mode: Mode

    def meets(self, owed: "Standing") -> bool:
        return self.risk >= owed.risk and is_as_strong(self.mode, owed.mode)


def standing_of(rule: Rule) -> Standing:
    return Standing(rule.risk, rule.mode)


def standing_in_revocation(rule: Rule) -> Standing:
    """Format 1 has no `warn`, and a revocation stays in the bundle for good."""
    return Standing(rule.risk, rule.mode if rule.enforced else "shadow")


def is_protected(rule: Rule) -> bool:
    """Whether only an admin may take the rule away."""
    return rule.risk >= "L2" and rule.enforced


def read_standing(risk: object, mode: object) -> Standing:
    return Standing(fields.choice(risk, RISKS, "risk"), fields.choice(mode, SIGNED_MODES, "mode"))
