"""Which release's gate a rule needs. Level 1 is 0.1.0's language, and level 2 is 0.2.0's."""

from scarc.rules.model import Move, Part, Rule, Subject, Test, children, is_simple
from scarc.rules.views import field_at


def level_of(rule: Rule) -> int:
    """The lowest level whose gates enforce the rule as it is meant."""
    return 2 if rule.mode == "warn" else _level(rule.condition)


def _level(part: Part) -> int:
    if isinstance(part, Test) and not is_simple(part):
        return 2
    levels = [_level(child) for child in children(part)]
    if isinstance(part, Subject):
        if Move.TIME in part.steps:
            return 2
        fields = (field_at(part.steps[: end + 1]) for end in range(len(part.steps)))
        levels += [field.level for field in fields if field]
    return max(levels, default=1)
