"""The gate of one hook's process, made from the cache for the one tool that it is asked about."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scarc.gate.gate import Gate
from scarc.gate.matcher import Matcher, RequestFields
from scarc.gate.verdict import Verdict
from scarc.integrations.hooks.cache import ToolRules
from scarc.integrations.hooks.event import as_logged
from scarc.rules.call import Call
from scarc.rules.model import Rule

if TYPE_CHECKING:
    from scarc.history.store import Store
    from scarc.rules.runs.view import RunView


def gate_for(
    rules: ToolRules, record: Callable[[Call], None] = lambda _: None, store: Store | None = None
) -> Gate:
    return Gate._over(_UnderEachName(rules), rules.generation, record, store)


class _UnderEachName:
    """A matcher that judges a call under each name of its tool, and gives the strictest verdict."""

    def __init__(self, rules: ToolRules) -> None:
        matchers = {name: Matcher.restore(snapshot) for name, snapshot in rules.snapshots.items()}
        self.rules: tuple[Rule, ...] = ()  # a snapshot reads a rule only when a call reaches it
        self.history_rules = [rule for one in matchers.values() for rule in one.history_rules]
        self._matchers, self._tool_rules = matchers, rules

    def check(self, request: RequestFields, past: RunView | None = None) -> Verdict:
        tool, args = request[:2]
        verdicts = [
            matcher.check(
                (name, args if name == tool else as_logged(args, name), *request[2:]), past
            )
            for name, matcher in self._matchers.items()
        ]
        strictest = max(verdicts, key=lambda one: (one.blocked, not one.ask, bool(one.warned)))
        shadowed = tuple(dict.fromkeys(name for verdict in verdicts for name in verdict.shadowed))
        is_waived = strictest.blocked and strictest.rule == self._tool_rules.waived is not None
        return strictest._replace(shadowed=shadowed, ask=strictest.ask or is_waived)
