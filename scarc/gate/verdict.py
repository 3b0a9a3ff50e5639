"""A gate's answer."""

from typing import NamedTuple

from scarc.rules.model import Rule
from scarc.rules.runs.advice import missing_precondition
from scarc.rules.values import Advice


class Verdict(NamedTuple):
    """Whether a call may run, and why. With `ask`, it is blocked unless a person agrees."""

    blocked: bool = False
    ask: bool = False
    rule: str | None = None
    reason: str = ""
    message: str = ""
    shadowed: tuple[str, ...] = ()
    warned: tuple[str, ...] = ()
    undecided: bool = False  # whether the block rests on what could not be read or is not known
    generation: int | None = None  # of the bundle that gave it
    digest: str = ""  # of that bundle, since two pipelines can each sign a generation 2

    @property
    def warning(self) -> str:
        """For the model, where a call that may run matches a `warn` rule."""
        return "" if self.blocked else self.message

    @property
    def fired(self) -> tuple[str, ...]:
        """The names of all the rules that it tells of."""
        return *filter(None, [self.rule]), *self.warned, *self.shadowed


def blocked_by(rule: Rule, unread: str = "") -> Verdict:
    """`unread` says what left the rule undecided."""
    message = _message("Blocked by scarc", rule, unread)
    return Verdict(
        True, rule.mode == "ask", rule.name, rule.reason, message, undecided=bool(unread)
    )


def warning_of(rule: Rule) -> str:
    return _message("Warning from scarc", rule, "")


def _message(heading: str, rule: Rule, unread: str) -> str:
    parts = [f"{heading}, rule {rule.name}" + (rule.reason and f": {rule.reason}")]
    if isinstance(unread, Advice):
        parts.append(unread)
    elif unread:
        parts.append(f"The rule blocks what it cannot decide, and {unread}")
    elif not rule.instead:
        parts += filter(None, [missing_precondition(rule.condition)])
    if rule.instead:
        parts.append(f"Instead: {rule.instead}")
    return " ".join(part if part[-1] in ".!?}" else part + "." for part in parts)


def past_limit(why: str) -> Verdict:
    return Verdict(True, reason=why, message=f"Blocked by scarc: {why}.", undecided=True)
