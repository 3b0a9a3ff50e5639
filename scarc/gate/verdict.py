"""A gate's answer."""

from typing import NamedTuple


class Verdict(NamedTuple):
    """With `ask`, the call is blocked unless the host can ask a person and they agree."""

    blocked: bool = False
    ask: bool = False
    rule: str | None = None
    reason: str = ""
    message: str = ""
    shadowed: tuple[str, ...] = ()


ALLOWED = Verdict()
