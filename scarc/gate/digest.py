"""The rules in a few plain lines, for a system prompt."""

from collections.abc import Iterable

from scarc.rules.evaluator import applies
from scarc.rules.model import Rule
from scarc.rules.notation import predicate_text, tools_text


def digest(rules: Iterable[Rule], tools: Iterable[str] | None, max_tokens: int | None) -> str:
    wanted = None if tools is None else list(tools)
    lines = [
        f"- {tools_text(rule)}: {predicate_text(rule.condition)}"
        for rule in rules
        if rule.enforced and (wanted is None or any(applies(rule, tool) for tool in wanted))
    ]
    text = "\n".join(["These tool calls are blocked:", *lines]) if lines else ""
    return text if max_tokens is None else text[: 3 * max_tokens]
