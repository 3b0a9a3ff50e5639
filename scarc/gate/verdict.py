"""A gate's answer."""

from typing import NamedTuple

from scarc.rules.model import Rule


class Verdict(NamedTuple):
    """With `ask`, the call is blocked unless the host can ask a person and they agree."""

    blocked: bool = False
    ask: bool = False
    rule: str | None = None
    reason: str = ""
    message: str = ""
    shadowed: tuple[str, ...] = ()


ALLOWED = Verdict()


def blocked_by(rule: Rule, unread: str = "") -> Verdict:
    """`unread` says what left the rule undecided."""
    parts = [f"Blocked by scarc, rule {rule.name}" + (rule.reason and f": {rule.reason}")]
    if unread:
        parts.append(f"The rule blocks what it cannot decide, and {unread}")
    if rule.instead:
        parts.append(f"Instead: {rule.instead}")
    message = " ".join(part if part[-1] in ".!?}" else part + "." for part in parts)
    return Verdict(True, rule.mode == "ask", rule.name, rule.reason, message)


def past_limit(why: str) -> Verdict:
    return Verdict(True, reason=why, message=f"Blocked by scarc: {why}.")
