"""How firmly a rule is held: its risk and its mode."""

from typing import NamedTuple

from scarc.rules.model import MODES, Mode, Risk, Rule
from scarc.trust import fields

HIGH_RISKS: tuple[Risk, ...] = ("L2", "L3")
ENFORCED_MODES: tuple[Mode, ...] = ("ask", "block")


class Standing(NamedTuple):
    risk: Risk
    mode: Mode

    def meets(self, owed: "Standing") -> bool:
        return self.risk >= owed.risk and is_as_strong(self.mode, owed.mode)


def standing_of(rule: Rule) -> Standing:
    return Standing(rule.risk, rule.mode)


def is_as_strong(mode: Mode, other: Mode) -> bool:
    return MODES.index(mode) >= MODES.index(other)


def is_protected(rule: Rule) -> bool:
    """Whether only an admin may take the rule away."""
    return rule.risk in HIGH_RISKS and rule.mode in ENFORCED_MODES


def read_protected(risk: object, mode: object) -> Standing:
    return Standing(
        fields.choice(risk, HIGH_RISKS, "risk"), fields.choice(mode, ENFORCED_MODES, "mode")
    )
