"""The rules in a few plain lines, for a system prompt."""

from collections.abc import Iterable

from scarc.rules.evaluator import applies
from scarc.rules.model import ALWAYS, Rule, is_as_strong
from scarc.rules.notation import tools_text
from scarc.rules.wording import describe_condition
from scarc.terminal import counted, printable

_HEADING = "These tool calls are blocked. Do not make them."
_BY_MODE = {"ask": " (unless a person agrees)", "warn": " (not blocked, but likely to fail)"}
_LONGEST_CONDITION = 240  # past this, the rule's name and reason tell a model more
_BYTES_A_TOKEN = 3  # usual tokenizers get about four


def digest(rules: Iterable[Rule], tools: Iterable[str] | None, max_tokens: int | None) -> str:
    """Within `max_tokens`, the riskiest rules are kept, and the others are counted."""
    wanted = [tools] if isinstance(tools, str) else None if tools is None else list(tools)
    headed = [
        (heading, rule)
        for rule in rules
        if is_as_strong(rule.mode, "warn") and (heading := _heading(rule, wanted))
    ]
    headed.sort(key=lambda pair: (pair[1].enforced, pair[1].risk), reverse=True)
    room = float("inf") if max_tokens is None else max_tokens * _BYTES_A_TOKEN
    room -= _size(_HEADING) + _size(_omitted(len(headed)))
    sections: dict[str, list[str]] = {}
    kept = 0
    for heading, rule in headed:
        line = _line(rule)
        room -= _size(line) + (0 if heading in sections else _size(heading))
        if room < 0:
            break
        sections.setdefault(heading, []).append(line)
        kept += 1
    if not kept:
        return ""
    lines = [line for heading, section in sections.items() for line in (heading, *section)]
    return "\n".join(
        [_HEADING, *lines, *([_omitted(len(headed) - kept)] if kept < len(headed) else [])]
    )


def _heading(rule: Rule, wanted: list[str] | None) -> str:
    """The rule's tools among those wanted; empty if there are none."""
    if wanted is not None:
        rule = rule._replace(tools=tuple(t for t in wanted if applies(rule, t)), tool_patterns=())
    names = "any tool" if "*" in rule.tool_patterns else tools_text(rule).replace(" | ", ", ")
    return names and names + ":"


def _line(rule: Rule) -> str:
    words = "every call" if rule.condition == ALWAYS else describe_condition(rule.condition)
    if len(words) > _LONGEST_CONDITION and rule.reason:
        words = f"{rule.name.replace('_', ' ')}: {rule.reason.rstrip('.')}"
    words += _BY_MODE.get(rule.mode, "")
    words += f". Instead: {rule.instead}" if rule.instead else ""
    return "- " + printable(" ".join(words.splitlines()))


def _omitted(count: int) -> str:
    return f"And {counted(count, 'more rule')}."


def _size(line: str) -> int:
    return len(line.encode()) + 1
